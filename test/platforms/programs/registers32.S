// Two functions as MSVC instruments them for 32-bit x86, and a caller that fills every register.
	.text
.macro	FUNCTION name
	.globl	\name
	.def	\name; .scl 2; .type 32; .endef
\name:
.endm

	FUNCTION _leaf
	call	__penter
	call	__pexit
	ret

	FUNCTION _framed
	call	__penter
	push	%ebx
	call	__pexit
	pop	%ebx
	ret

// General registers, then st(3) to st(0), the flags and the vectors.
	FUNCTION _call_with
	push	%esi
	push	%ebx
	push	%edi
	push	%ebp
	mov	20(%esp), %esi
	.set	at, 0
	.irp	register, eax, ecx, edx, ebx, edi, ebp
	mov	at(%esi), %\register
	.set	at, at + 4
	.endr
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7
	movups	64 + 16 * \n(%esi), %xmm\n
	.endr
	.irp	n, 0, 1, 2, 3
	fildll	24 + 8 * \n(%esi)
	.endr
	pushl	56(%esi)
	popfl
	mov	24(%esp), %esi
	call	*28(%esp)
	pushfl
	popl	56(%esi)
	movl	$0, 60(%esi)
	.irp	n, 3, 2, 1, 0
	fistpll	24 + 8 * \n(%esi)
	.endr
	.set	at, 0
	.irp	register, eax, ecx, edx, ebx, edi, ebp
	mov	%\register, at(%esi)
	.set	at, at + 4
	.endr
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7
	movups	%xmm\n, 64 + 16 * \n(%esi)
	.endr
	pop	%ebp
	pop	%edi
	pop	%ebx
	pop	%esi
	ret
