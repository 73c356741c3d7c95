// x86-64 outside Windows: the hooks' entry points, and the stack switch.
#include <cet.h>

#include "runtime/arch/x86_64_frame.inc"
#include "runtime/arch/x86_64_values.inc"

	.text

// gcc calls __fentry__ before the prologue and __return__ after the epilogue, with arguments or
// results still in their registers. The code behind them uses no vector register.
.macro	HOOK name, handler, with_values
	.globl	\name
	.type	\name, @function
	.globl	\handler\()_stub
	.hidden	\handler\()_stub
	.p2align 4
\name:
\handler\()_stub:
	.cfi_startproc
	_CET_ENDBR
	cmpb	$0, ticktree_has_captures(%rip)
	jne	2f
1:	OPEN_FRAME
	mov	%rbp, %rdi
	call	\handler
	RESTORE_REGISTERS
	CLOSE_FRAME_AND_RETURN
	.cfi_restore %rbp
2:	CAPTURE	\with_values, 1, 1b
	.cfi_endproc
	.size	\name, . - \name
.endm

// __cyg_profile_func_*. Compiled code would overwrite the registers that still hold arguments.
.macro	PORTABLE_HOOK name, handler, with_values
	.globl	\name
	.type	\name, @function
	.globl	\handler\()_stub
	.hidden	\handler\()_stub
	.p2align 4
\name:
\handler\()_stub:
	.cfi_startproc
	_CET_ENDBR
	cmpb	$0, ticktree_has_captures(%rip)
	je	\handler
	CAPTURE	\with_values, 0, \handler
	.cfi_endproc
	.size	\name, . - \name
.endm

// Our own version is the default, so that a plugin of a plain host finds us and not glibc's
// namesake. glibc's version serves programs that we are preloaded into.
#define VERSIONS(own, name, glibc) \
	.symver own, name@@TICKTREE_1; .globl own##_preloaded; .type own##_preloaded, @function; \
	.set own##_preloaded, own; .symver own##_preloaded, name@glibc

#ifdef TICKTREE_SHARED
	HOOK	ticktree_fentry, ticktree_enter_bare, ticktree_enter_with_values
	PORTABLE_HOOK ticktree_enter, ticktree_enter_portable, ticktree_enter_with_values
	PORTABLE_HOOK ticktree_leave, ticktree_leave_portable, ticktree_leave_with_values
	VERSIONS(ticktree_fentry, __fentry__, GLIBC_2.13)
	VERSIONS(ticktree_enter, __cyg_profile_func_enter, GLIBC_2.2.5)
	VERSIONS(ticktree_leave, __cyg_profile_func_exit, GLIBC_2.2.5)
#else
	HOOK	__fentry__, ticktree_enter_bare, ticktree_enter_with_values
	PORTABLE_HOOK __cyg_profile_func_enter, ticktree_enter_portable, ticktree_enter_with_values
	PORTABLE_HOOK __cyg_profile_func_exit, ticktree_leave_portable, ticktree_leave_with_values
#endif
	HOOK	__return__, ticktree_leave_bare, ticktree_leave_with_values

	.globl	ticktree_save_vectors
	.hidden	ticktree_save_vectors
	.type	ticktree_save_vectors, @function
ticktree_save_vectors:
	.cfi_startproc
	SAVE_VECTORS 0, %rdi
	ret
	.cfi_endproc
	.size	ticktree_save_vectors, . - ticktree_save_vectors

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
