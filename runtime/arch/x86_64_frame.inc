// For System V assembly that stands between a caller and its callee.

// Opens a frame with an unwind table, keeps every integer register that a call may change, and
// aligns the stack. %r11 is at -8(%rbp), %rax at -16 and %rdx at -24.
.macro	OPEN_FRAME
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	push	%r11
	push	%rax
	push	%rdx
	push	%rcx
	push	%rsi
	push	%rdi
	push	%r8
	push	%r9
	push	%r10
	and	$-16, %rsp
.endm

.macro	RESTORE_REGISTERS
	mov	-8(%rbp), %r11
	mov	-16(%rbp), %rax
	mov	-24(%rbp), %rdx
	mov	-32(%rbp), %rcx
	mov	-40(%rbp), %rsi
	mov	-48(%rbp), %rdi
	mov	-56(%rbp), %r8
	mov	-64(%rbp), %r9
	mov	-72(%rbp), %r10
.endm

.macro	CLOSE_FRAME_AND_RETURN
	leave
	.cfi_def_cfa %rsp, 8
	ret
.endm
