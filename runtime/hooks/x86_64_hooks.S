// The functions that compilers call on x86-64 Linux, with hook.h's common case in assembly.
//
// That case is a restartable sequence: the kernel sends a thread that is signalled or preempted
// within it to its `general` label. So it needs no compare-and-swap, and its last instruction
// commits. Until then it changes only what lies above the top frame and past the last event. All
// that it does not expect goes to hooks.cpp, as does every call where glibc has not registered the
// thread for such sequences.
//
// Nothing is pushed: registers wait in the red zone, and the unwind rule never changes.
#include <cet.h>

#include "runtime/arch/x86_64_frame.inc"
#include "runtime/arch/x86_64_values.inc"
#include "runtime/hooks/x86_64_layout.h"

#define NEXT FRAME_BYTES  // From a frame to the one above it.

// `handler` is the name in hooks.cpp, and also the prefix of the hook's labels.
.macro	BEGIN_HOOK name, handler
	.globl	\name
	.type	\name, @function
	.globl	\handler\()_stub
	.hidden	\handler\()_stub
	.p2align 6
\name:
\handler\()_stub:
	.cfi_startproc
	_CET_ENDBR
	cmpb	$0, ticktree_has_captures(%rip)
	jne	.L\handler\()_capture
.L\handler\()_ordinary:
.endm

.macro	END_HOOK name, handler, with_values, is_bare
.L\handler\()_capture:
	CAPTURE	\with_values, \is_bare, .L\handler\()_ordinary
	.cfi_endproc
	.size	\name, . - \name

	.pushsection .data.rel.ro, "aw"
	.p2align 5
.L\handler\()_sequence:  // struct rseq_cs
	.long	0, 0
	.quad	.L\handler\()_start, .L\handler\()_committed - .L\handler\()_start
	.quad	.L\handler\()_general
	.popsection
.endm

// The kernel looks for glibc's signature just before the label. The three bytes make it a ud1.
.macro	GENERAL handler
	.byte	0x0F, 0xB9, 0x3D
	.long	0x53053053
.L\handler\()_general:
.endm

.macro	LOAD_GATE offset, closed
	movslq	GATE+GATE_RESTART_OFFSET(%rip), \offset
	test	\offset, \offset
	jz	\closed
.endm

// Begins the sequence, and turns the gate's value in `thread` into the thread. Changes %rax.
.macro	START handler, thread
	lea	.L\handler\()_sequence(%rip), %rax
	mov	%rax, %fs:(\thread)
.L\handler\()_start:
	mov	THIS_THREAD@gottpoff(%rip), \thread
	mov	%fs:(\thread), \thread
.endm

.macro	TOP_FRAME thread, top
	mov	THREAD_STATE(\thread), \top
	shr	$STATE_POSITION_BITS, \top
	shl	$6, \top
.endm

// find_site, with the result in %rcx and the hook's return address in %rax. A place that holds
// another site leads to `_probe`. That lies outside the sequence, so this comes before it.
.macro	FIND_SITE handler, key
	mov	SITE_TABLE(%rip), %rcx
	mov	(%rsp), %rax
	lea	(\key,\key,2), %r10
	add	%rax, %r10
	imul	.Lmultiplier(%rip), %r10
	shr	%cl, %r10
	and	$-64, %rcx
	shl	$6, %r10
	add	%r10, %rcx
.L\handler\()_compare:
	cmp	SITE_PC(%rcx), %rax
	jne	.L\handler\()_probe
	cmp	SITE_KEY(%rcx), \key
	jne	.L\handler\()_probe
.endm

.macro	PROBE handler
.L\handler\()_probe:
	add	$SITE_BYTES, %rcx
	cmpq	$0, SITE_PC-SITE_BYTES(%rcx)
	jne	.L\handler\()_compare
	jmp	.L\handler\()_general
.endm

// With the site in %rcx, the top frame in %r10, and in %rax the key that it must have.
.macro	CHECK_ENTRY handler
	cmp	FRAME_KEY(%r10), %rax
	jne	.L\handler\()_general
	movzwl	FRAME_IGNORES(%r10), %eax
	test	%eax, SITE_FLAGS(%rcx)
	jnz	.L\handler\()_general
	cmpq	$FRAME_CEILING, NEXT+FRAME_KEY(%r10)
	je	.L\handler\()_general
.endm

// The time in %rax. Changes %rdx.
.macro	READ_COUNTER handler, thread
	rdtsc
	shl	$32, %rdx
	or	%rdx, %rax
	mov	%rax, %rdx
	sub	THREAD_LAST_TICKS(\thread), %rdx
	cmp	$TIME_MASK, %rdx
	ja	.L\handler\()_general
.endm

// Makes `place` the address of the ring's next word, less RING_WORDS. Changes %rdx.
.macro	FIND_PLACE handler, thread, place
	mov	THREAD_STATE(\thread), %edx
	mov	THREAD_RING(\thread), \place
	and	$STATE_INDEX_MASK, %edx
	cmp	RING_LIMIT(\place), %edx
	jae	.L\handler\()_general
	lea	(\place,%rdx,4), \place
.endm

// With the time in %rax, and `code` already shifted.
.macro	COMMIT handler, thread, place, code, frames
	mov	%eax, %edx
	and	$TIME_MASK, %edx
	or	\code, %edx
	mov	%edx, RING_WORDS(\place)
	addq	$(\frames << STATE_POSITION_BITS) + 1, THREAD_STATE(\thread)
.L\handler\()_committed:
	mov	%rax, THREAD_LAST_TICKS(\thread)
.endm

// The end of an entry, with the site in %rcx, the top frame in %r10 and the thread in %r11.
.macro	COMMIT_ENTRY handler
	mov	%rax, NEXT+FRAME_ENTERED(%r10)
	mov	SITE_ID(%rcx), %rcx
	mov	%rcx, NEXT+FRAME_ID(%r10)
	shl	$TIME_BITS, %ecx
	FIND_PLACE \handler, %r11, %r10
	COMMIT	\handler, %r11, %r10, %ecx, 1
.endm

.macro	CALL_KEEPING_REGISTERS handler
	OPEN_FRAME
	mov	%rbp, %rdi
	call	\handler
	RESTORE_REGISTERS
	CLOSE_FRAME_AND_RETURN
	.cfi_restore %rbp
.endm

// gcc calls __fentry__ before the prologue, with the arguments still in their registers. Only %r10
// and %r11 are free. The function's return address lies just above the hook's.
.macro	BARE_ENTRY name, handler
	BEGIN_HOOK \name, \handler
	LOAD_GATE %r11, .L\handler\()_closed
	mov	%rax, -8(%rsp)
	mov	%rdx, -16(%rsp)
	mov	%rcx, -24(%rsp)
	mov	8(%rsp), %rdx
	FIND_SITE \handler, %rdx
	START	\handler, %r11
	TOP_FRAME %r11, %r10
	lea	16(%rsp), %rax
	add	SITE_PARENT_DISTANCE(%rcx), %rax
	CHECK_ENTRY \handler
	mov	%rdx, NEXT+FRAME_RETURN_ADDRESS(%r10)
	READ_COUNTER \handler, %r11
	lea	16(%rsp), %rdx
	mov	%rdx, NEXT+FRAME_KEY(%r10)
	mov	%rdx, NEXT+FRAME_CFA(%r10)
	lea	8(%rsp), %rdx
	mov	%rdx, NEXT+FRAME_SP(%r10)
	movq	$0, NEXT+FRAME_FUNCTION(%r10)
	mov	%rdx, NEXT+FRAME_SLOT(%r10)
	COMMIT_ENTRY \handler
	mov	-8(%rsp), %rax
	mov	-16(%rsp), %rdx
	mov	-24(%rsp), %rcx
	ret
	PROBE	\handler
	GENERAL	\handler
	mov	-8(%rsp), %rax
	mov	-16(%rsp), %rdx
	mov	-24(%rsp), %rcx
.L\handler\()_closed:
	CALL_KEEPING_REGISTERS \handler
	END_HOOK \name, \handler, ticktree_enter_with_values, 1
.endm

// It calls __return__ after the epilogue. A jump to another function may follow, so no register is
// free.
.macro	BARE_EXIT name, handler
	BEGIN_HOOK \name, \handler
	mov	%rsi, -32(%rsp)
	LOAD_GATE %rsi, .L\handler\()_closed
	mov	%rax, -8(%rsp)
	mov	%rdx, -16(%rsp)
	mov	%rcx, -24(%rsp)
	START	\handler, %rsi
	TOP_FRAME %rsi, %rcx
	lea	8(%rsp), %rax
	sub	FRAME_SP(%rcx), %rax  // A region has none,
	or	FRAME_FUNCTION(%rcx), %rax  // and an inlined body has a function.
	jnz	.L\handler\()_general
	FIND_PLACE \handler, %rsi, %rcx
	READ_COUNTER \handler, %rsi
	COMMIT	\handler, %rsi, %rcx, $EXIT_CODE<<TIME_BITS, -1
	mov	-8(%rsp), %rax
	mov	-16(%rsp), %rdx
	mov	-24(%rsp), %rcx
	mov	-32(%rsp), %rsi
	ret
	GENERAL	\handler
	mov	-8(%rsp), %rax
	mov	-16(%rsp), %rdx
	mov	-24(%rsp), %rcx
.L\handler\()_closed:
	mov	-32(%rsp), %rsi
	CALL_KEEPING_REGISTERS \handler
	END_HOOK \name, \handler, ticktree_leave_with_values, 1
.endm

// __cyg_profile_func_*: ordinary calls, with the function in %rdi and its return address in %rsi.
.macro	PORTABLE_ENTRY name, handler
	BEGIN_HOOK \name, \handler
	LOAD_GATE %r11, \handler
	FIND_SITE \handler, %rsi
	cmp	SITE_FUNCTION(%rcx), %rdi
	jne	.L\handler\()_probe
	lea	8(%rsp), %r9
	mov	%r9, %r8
	cmpb	$0, SITE_FROM_FP(%rcx)
	cmovne	%rbp, %r8
	movslq	SITE_CFA_OFFSET(%rcx), %rax
	add	%rax, %r8  // The CFA.
	START	\handler, %r11
	TOP_FRAME %r11, %r10
	mov	SITE_PARENT_DISTANCE(%rcx), %rax
	add	%r8, %rax
	lea	-1(%rax), %rdx  // The key of a body that is inlined into the top frame.
	CHECK_ENTRY \handler
	cmp	FRAME_CFA(%r10), %r8
	cmovne	%r8, %rdx
	mov	%rdx, NEXT+FRAME_KEY(%r10)
	READ_COUNTER \handler, %r11
	mov	%r8, NEXT+FRAME_CFA(%r10)
	mov	%r9, NEXT+FRAME_SP(%r10)
	mov	%rdi, NEXT+FRAME_FUNCTION(%r10)
	movslq	SITE_RETURN_OFFSET(%rcx), %rdx
	add	%r8, %rdx
	mov	%rdx, NEXT+FRAME_SLOT(%r10)
	mov	(%rdx), %rdx
	mov	%rdx, NEXT+FRAME_RETURN_ADDRESS(%r10)
	COMMIT_ENTRY \handler
	ret
	PROBE	\handler
	GENERAL	\handler
	jmp	\handler
	END_HOOK \name, \handler, ticktree_enter_with_values, 0
.endm

.macro	PORTABLE_EXIT name, handler
	BEGIN_HOOK \name, \handler
	LOAD_GATE %r11, \handler
	START	\handler, %r11
	TOP_FRAME %r11, %r10
	mov	FRAME_SP(%r10), %rax
	cmp	(%rsp), %rsi  // A hook that was jumped to returns in the function's place.
	cmove	FRAME_CFA(%r10), %rax
	lea	8(%rsp), %rdx
	cmp	%rdx, %rax
	jne	.L\handler\()_general
	cmp	FRAME_FUNCTION(%r10), %rdi
	jne	.L\handler\()_general
	testl	$FLAGS_OF_A_CHECKED_EXIT, FRAME_FLAGS(%r10)
	jnz	.L\handler\()_general
	FIND_PLACE \handler, %r11, %r10
	READ_COUNTER \handler, %r11
	COMMIT	\handler, %r11, %r10, $EXIT_CODE<<TIME_BITS, -1
	ret
	GENERAL	\handler
	jmp	\handler
	END_HOOK \name, \handler, ticktree_leave_with_values, 0
.endm

// Our own version is the default, so that a plugin of a plain host finds us and not glibc's
// namesake. glibc's version serves programs that we are preloaded into.
#define VERSIONS(own, name, glibc) \
	.symver own, name@@TICKTREE_1; .globl own##_preloaded; .type own##_preloaded, @function; \
	.set own##_preloaded, own; .symver own##_preloaded, name@glibc

	.text
#ifdef TICKTREE_SHARED
	BARE_ENTRY ticktree_fentry, ticktree_enter_bare
	PORTABLE_ENTRY ticktree_enter, ticktree_enter_portable
	PORTABLE_EXIT ticktree_leave, ticktree_leave_portable
	VERSIONS(ticktree_fentry, __fentry__, GLIBC_2.13)
	VERSIONS(ticktree_enter, __cyg_profile_func_enter, GLIBC_2.2.5)
	VERSIONS(ticktree_leave, __cyg_profile_func_exit, GLIBC_2.2.5)
#else
	BARE_ENTRY __fentry__, ticktree_enter_bare
	PORTABLE_ENTRY __cyg_profile_func_enter, ticktree_enter_portable
	PORTABLE_EXIT __cyg_profile_func_exit, ticktree_leave_portable
#endif
	BARE_EXIT __return__, ticktree_leave_bare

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

	.section .rodata
	.p2align 3
.Lmultiplier:
	.quad	SITE_MULTIPLIER

	.section .note.GNU-stack, "", @progbits
