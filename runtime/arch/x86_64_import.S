// Stands between a caller and a library's function. %r11 holds the function's Foreign.
//
// It has a frame like any function, so unwinders need no help. The price is that the arguments on
// the stack have to be copied below it. The code that it calls touches no vector or x87 register.
#include <cet.h>

	.text
	.globl	ticktree_import_trampoline_
	.type	ticktree_import_trampoline_, @function
	.p2align 4
ticktree_import_trampoline_:
	.cfi_startproc
	_CET_ENDBR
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
	mov	%r11, %rdi
	mov	%rbp, %rsi
	call	ticktree_enter_import

	// The copy lies a multiple of 64 bytes lower, which keeps vector arguments aligned.
	lea	96+63(%rax), %rcx
	and	$-64, %rcx
	lea	16(%rbp), %rsi
	mov	%rsi, %rdi
	sub	%rcx, %rdi
	mov	%rdi, %rsp
	cmp	$256, %rax
	ja	3f
	jmp	2f
1:	mov	(%rsi,%rax), %rcx
	mov	%rcx, (%rdi,%rax)
2:	sub	$8, %rax
	jae	1b
	jmp	4f
3:	mov	%rax, %rcx
	rep movsb

4:	mov	-8(%rbp), %r11
	mov	-16(%rbp), %rax
	mov	-24(%rbp), %rdx
	mov	-32(%rbp), %rcx
	mov	-40(%rbp), %rsi
	mov	-48(%rbp), %rdi
	mov	-56(%rbp), %r8
	mov	-64(%rbp), %r9
	mov	-72(%rbp), %r10
	call	*24(%r11)

	mov	%rax, -16(%rbp)
	mov	%rdx, -24(%rbp)
	lea	-72(%rbp), %rsp
	and	$-16, %rsp
	mov	-8(%rbp), %rdi
	call	ticktree_leave_import
	mov	-16(%rbp), %rax
	mov	-24(%rbp), %rdx
	leave
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.size	ticktree_import_trampoline_, . - ticktree_import_trampoline_

	.section .note.GNU-stack, "", @progbits
