// 64-bit Arm: the stack switch.
	.text
	.globl	ticktree_call_on_stack
	.hidden	ticktree_call_on_stack
	.type	ticktree_call_on_stack, %function
	.p2align 2
ticktree_call_on_stack:
	.cfi_startproc
	.cfi_undefined x30
	stp	x29, x30, [sp, #-16]!
	mov	x29, sp
	mov	sp, x2
	blr	x1
	mov	sp, x29
	ldp	x29, x30, [sp], #16
	ret
	.cfi_endproc
	.size	ticktree_call_on_stack, . - ticktree_call_on_stack

	.section .note.GNU-stack, "", %progbits
