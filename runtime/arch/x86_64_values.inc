// The way from a hook to features/arguments, for the hooks whose values --args asks for.

// Looks the hook's return address up in the filter. If it is there, calls `handler` with the
// program's registers in DWARF's order. Unless that deals with the call, goes on to `ordinary`. No
// call keeps %r10 or %r11, and no argument is in them. A bare hook's values are never in the
// registers that calls preserve.
.macro	CAPTURE handler, is_bare, ordinary
	movzwl	(%rsp), %r10d
	lea	ticktree_hook_filter(%rip), %r11
	and	$4095, %r10d
	cmpb	$0, (%r11,%r10)
	je	\ordinary
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	sub	$208, %rsp
	and	$-16, %rsp
	mov	%rax, 0(%rsp)
	mov	%rdx, 8(%rsp)
	mov	%rcx, 16(%rsp)
	mov	%rsi, 32(%rsp)
	mov	%rdi, 40(%rsp)
	mov	(%rbp), %r10
	lea	16(%rbp), %r11
	mov	%r10, 48(%rsp)
	mov	%r11, 56(%rsp)
	mov	%r8, 64(%rsp)
	mov	%r9, 72(%rsp)
.if !\is_bare
	mov	%rbx, 24(%rsp)
	mov	%r12, 96(%rsp)
	mov	%r13, 104(%rsp)
	mov	%r14, 112(%rsp)
	mov	%r15, 120(%rsp)
.endif
	mov	8(%rbp), %r10
	mov	%r10, 128(%rsp)
	SAVE_VECTORS 136, %rsp
	movq	$0, 200(%rsp)
	mov	%rsp, %rdi
	mov	$\is_bare, %esi
	call	\handler
	test	%al, %al
	mov	32(%rsp), %rsi
	mov	40(%rsp), %rdi
.if \is_bare
	mov	0(%rsp), %rax
	mov	8(%rsp), %rdx
	mov	16(%rsp), %rcx
	mov	64(%rsp), %r8
	mov	72(%rsp), %r9
.endif
	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	jz	\ordinary
	ret
.endm

.macro	SAVE_VECTORS offset, base
.irp number, 0, 1, 2, 3, 4, 5, 6, 7
	movq	%xmm\number, \offset+8*\number(\base)
.endr
.endm
