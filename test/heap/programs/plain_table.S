// relay(function) calls it, and has an unwind table with no augmentation, which no compiler writes.
	.text
	.globl	relay
	.type	relay, @function
relay:
	sub	$24, %rsp
	call	*%rdi
	add	$24, %rsp
	ret
.Lend:
	.size	relay, . - relay

	.section .eh_frame, "a", @progbits
.Lcommon:
	.long	.Lentry - . - 4, 0
	.byte	1, 0, 1, 0x78, 16	// Version, augmentation, both factors, return register.
	.byte	0x0C, 7, 8, 0x90, 1	// The CFA is rsp + 8, and the return address is below it.
	.balign	8, 0
.Lentry:
	.long	.Llast - . - 4
	.long	. - .Lcommon
	.quad	relay, .Lend - relay
	.byte	0x44, 0x0E, 32		// After four bytes, it is rsp + 32.
	.balign	8, 0
.Llast:

	.section .note.GNU-stack, "", @progbits
