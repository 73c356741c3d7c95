// split(int) as MSVC lays out a function with a cold part: that part lies elsewhere, saves one more
// register, and has unwind data that is chained to the function's own.
	.text
	.globl	split
	.def	split; .scl 2; .type 32; .endef
split:	push	%rbx
	sub	$48, %rsp
	call	_penter
	mov	%ecx, %ebx
	test	$1, %ecx
	jnz	.Lcold
.Lleave:
#if EXITS
	call	_pexit
#endif
	add	$48, %rsp
	pop	%rbx
	ret
.Lend:

	.globl	neighbour
	.def	neighbour; .scl 2; .type 32; .endef
neighbour:
	ret

.Lcold:	mov	%rsi, 32(%rsp)
	mov	$24, %ecx
	call	malloc
	mov	%rax, %rcx
	call	free
	mov	%ebx, %ecx
	call	rare
	mov	32(%rsp), %rsi
	jmp	.Lleave
.Lcold_end:

	.section .xdata, "dr"
	.p2align 2
.Lunwind:
	.byte	1, 5, 2, 0
	.byte	5, 0x52, 1, 0x30	// Allocate 48; push rbx.
.Lcold_unwind:
	.byte	0x21, 5, 2, 0
	.byte	5, 0x64, 4, 0		// Save rsi at 32.
	.rva	split, .Lend, .Lunwind

	.section .pdata, "dr"
	.p2align 2
	.rva	split, .Lend, .Lunwind
	.rva	.Lcold, .Lcold_end, .Lcold_unwind
