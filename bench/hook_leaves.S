// Empty functions as the compilers instrument them, whichever compiler builds the benchmark.
	.text

// -finstrument-functions
	.globl	leaf_with_arguments
	.type	leaf_with_arguments, @function
leaf_with_arguments:
.Lself:
	.cfi_startproc
	sub	$8, %rsp
	.cfi_def_cfa_offset 16
	mov	8(%rsp), %rsi
	lea	.Lself(%rip), %rdi
	call	__cyg_profile_func_enter@PLT
	mov	8(%rsp), %rsi
	lea	.Lself(%rip), %rdi
	add	$8, %rsp
	.cfi_def_cfa_offset 8
	jmp	__cyg_profile_func_exit@PLT
	.cfi_endproc
	.size	leaf_with_arguments, . - leaf_with_arguments

// -mfentry -minstrument-return=call
	.globl	leaf_bare
	.type	leaf_bare, @function
leaf_bare:
	.cfi_startproc
	call	*__fentry__@GOTPCREL(%rip)
	call	__return__@PLT
	ret
	.cfi_endproc
	.size	leaf_bare, . - leaf_bare

	.section .note.GNU-stack, "", @progbits
