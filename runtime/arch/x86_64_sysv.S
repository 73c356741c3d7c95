// x86-64 outside Windows: saving the vector arguments, and the stack switch.
#include <cet.h>

#include "runtime/arch/x86_64_values.inc"

	.text

	.globl	ticktree_save_vectors
	.hidden	ticktree_save_vectors
	.type	ticktree_save_vectors, @function
ticktree_save_vectors:
	.cfi_startproc
	SAVE_VECTORS 0, %rdi
	ret
	.cfi_endproc
	.size	ticktree_save_vectors, . - ticktree_save_vectors

	.globl	ticktree_call_on_stack
	.hidden	ticktree_call_on_stack
	.type	ticktree_call_on_stack, @function
ticktree_call_on_stack:
	.cfi_startproc
	.cfi_undefined %rip
	push	%rbp
	mov	%rsp, %rbp
	mov	%rdx, %rsp
	call	*%rsi
	leave
	ret
	.cfi_endproc
	.size	ticktree_call_on_stack, . - ticktree_call_on_stack

	.section .note.GNU-stack, "", @progbits
