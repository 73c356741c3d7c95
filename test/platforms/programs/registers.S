// Two functions as MSVC instruments them, one at each alignment, and a caller that fills every
// volatile register.
	.text
.macro	FUNCTION name
	.globl	\name
	.def	\name; .scl 2; .type 32; .endef
.endm

	FUNCTION leaf
leaf:	call	_penter
#if EXITS
	call	_pexit
#endif
	ret

	FUNCTION framed
	.seh_proc framed
framed:	push	%rbx
	.seh_pushreg %rbx
	.seh_endprologue
	call	_penter
#if EXITS
	call	_pexit
#endif
	pop	%rbx
	ret
	.seh_endproc

	FUNCTION call_with
	.seh_proc call_with
call_with:
	push	%rbx
	.seh_pushreg %rbx
	push	%rsi
	.seh_pushreg %rsi
	push	%rdi
	.seh_pushreg %rdi
	sub	$32, %rsp
	.seh_stackalloc 32
	.seh_endprologue
	mov	%rcx, %rsi
	mov	%rdx, %rdi
	mov	%r8, %rbx
	.set	at, 0
	.irp	register, rax, rcx, rdx, r8, r9, r10, r11
	mov	at(%rsi), %\register
	.set	at, at + 8
	.endr
	.irp	n, 0, 1, 2, 3, 4, 5
	movups	64 + 16 * \n(%rsi), %xmm\n
	.endr
	pushq	56(%rsi)
	popfq
	call	*%rbx
	pushfq
	popq	56(%rdi)
	.set	at, 0
	.irp	register, rax, rcx, rdx, r8, r9, r10, r11
	mov	%\register, at(%rdi)
	.set	at, at + 8
	.endr
	.irp	n, 0, 1, 2, 3, 4, 5
	movups	%xmm\n, 64 + 16 * \n(%rdi)
	.endr
	add	$32, %rsp
	pop	%rdi
	pop	%rsi
	pop	%rbx
	ret
	.seh_endproc
