// x86-64 outside Windows: gcc's -mfentry hooks, and the stack switch.
#include <cet.h>

#include "runtime/arch/x86_64_frame.inc"

	.text

// gcc calls __fentry__ before the prologue and __return__ after the epilogue, with arguments or
// results still in their registers. The code behind them uses no vector register.
.macro	HOOK name, handler
	.globl	\name
	.type	\name, @function
	.globl	\handler\()_stub
	.hidden	\handler\()_stub
	.p2align 4
\name:
\handler\()_stub:
	.cfi_startproc
	OPEN_FRAME
	mov	%rbp, %rdi
	call	\handler
	RESTORE_REGISTERS
	CLOSE_FRAME_AND_RETURN
	.cfi_endproc
	.size	\name, . - \name
.endm

#ifdef TICKTREE_SHARED
	// Our own version is the default, so that a plugin of a plain host finds us and not glibc's
	// namesake. glibc's version serves programs that we are preloaded into.
	HOOK	ticktree_fentry, ticktree_enter_bare
	.symver	ticktree_fentry, __fentry__@@TICKTREE_1
	.globl	ticktree_fentry_preloaded
	.type	ticktree_fentry_preloaded, @function
	.set	ticktree_fentry_preloaded, ticktree_fentry
	.symver	ticktree_fentry_preloaded, __fentry__@GLIBC_2.13
#else
	HOOK	__fentry__, ticktree_enter_bare
#endif
	HOOK	__return__, ticktree_leave_bare

// An empty function as gcc would instrument it, to be timed.
	.globl	ticktree_bare_probe
	.hidden	ticktree_bare_probe
	.type	ticktree_bare_probe, @function
	.p2align 4
ticktree_bare_probe:
	.cfi_startproc
	_CET_ENDBR
	call	*__fentry__@GOTPCREL(%rip)
	call	__return__@PLT
	ret
	.cfi_endproc
	.size	ticktree_bare_probe, . - ticktree_bare_probe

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
