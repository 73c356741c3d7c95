// 64-bit Arm: the stack switch.
	.text
	.globl	ticktree_call_on_stack
	.hidden	ticktree_call_on_stack
	.type	ticktree_call_on_stack, %function
	.p2align 2
ticktree_call_on_stack:
	.cfi_startproc
	.cfi_undefined x30
	hint	25  // paciasp, which is a landing pad too
	stp	x29, x30, [sp, #-16]!
	mov	x29, sp
	mov	sp, x2
	blr	x1
	mov	sp, x29
	ldp	x29, x30, [sp], #16
	hint	29  // autiasp
	ret
	.cfi_endproc
	.size	ticktree_call_on_stack, . - ticktree_call_on_stack

// One object without this note would cost a static program its branch and return protection.
	.section .note.gnu.property, "a"
	.p2align 3
	.long	4, 16, 5
	.asciz	"GNU"
	.long	0xC0000000, 4, 3, 0  // GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI and PAC

	.section .note.GNU-stack, "", %progbits
