// Stands between a caller and a library's function. %r11 holds the function's Foreign.
//
// It has a frame like any function, so unwinders need no help. The price is that the arguments on
// the stack have to be copied below it. The code that it calls touches no vector or x87 register.
#include <cet.h>

#include "runtime/arch/x86_64_frame.inc"

	.text
	.globl	ticktree_import_trampoline_
	.type	ticktree_import_trampoline_, @function
	.p2align 4
ticktree_import_trampoline_:
	.cfi_startproc
	_CET_ENDBR
	OPEN_FRAME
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

4:	RESTORE_REGISTERS
	call	*24(%r11)

	// The arguments' registers stay in the frame, for those that point to a result.
	mov	%rax, -16(%rbp)
	mov	%rdx, -72(%rbp)
	lea	-72(%rbp), %rsp
	and	$-16, %rsp
	mov	-8(%rbp), %rdi
	mov	%rbp, %rsi
	call	ticktree_leave_import
	mov	-16(%rbp), %rax
	mov	-72(%rbp), %rdx
	CLOSE_FRAME_AND_RETURN
	.cfi_endproc
	.size	ticktree_import_trampoline_, . - ticktree_import_trampoline_

	.section .note.GNU-stack, "", @progbits
