// 32-bit x86 Windows: MSVC's hooks, and what C++ cannot say. x86_windows.asm is the same for MASM.
	.intel_syntax noprefix
	.text

// __penter is a function's first instruction, and __pexit may have its result in st(0). Every
// register and flag is live, and the code behind them leaves the x87 stack as it finds it.
.macro	HOOK hook_name, handler
	.globl	\hook_name
\hook_name:
	push	ebp
	mov	ebp, esp
	push	eax
	lahf
	seto	al
	push	eax
	push	ecx
	push	edx
	and	esp, -16
	sub	esp, 144
	movaps	[esp+16], xmm0
	movaps	[esp+32], xmm1
	movaps	[esp+48], xmm2
	movaps	[esp+64], xmm3
	movaps	[esp+80], xmm4
	movaps	[esp+96], xmm5
	movaps	[esp+112], xmm6
	movaps	[esp+128], xmm7
	mov	eax, [ebp+4]
	mov	[esp], eax
	lea	eax, [ebp+8]
	mov	[esp+4], eax
	mov	eax, [ebp]
	mov	[esp+8], eax
	call	\handler
	movaps	xmm0, [esp+16]
	movaps	xmm1, [esp+32]
	movaps	xmm2, [esp+48]
	movaps	xmm3, [esp+64]
	movaps	xmm4, [esp+80]
	movaps	xmm5, [esp+96]
	movaps	xmm6, [esp+112]
	movaps	xmm7, [esp+128]
	mov	edx, [ebp-16]
	mov	ecx, [ebp-12]
	mov	eax, [ebp-8]
	add	al, 127
	sahf
	mov	eax, [ebp-4]
	leave
	ret
.endm

	HOOK	__penter, _ticktree_on_penter
	HOOK	__pexit, _ticktree_on_pexit

// An empty function as MSVC would instrument it, to be timed.
	.globl	_ticktree_bare_probe
_ticktree_bare_probe:
	call	__penter
	call	__pexit
	ret

// Windows checks the stack pointer against the thread's limits, so the stack stays the host's.
	.globl	_ticktree_call_on_stack
_ticktree_call_on_stack:
	jmp	dword ptr [esp+8]

// x87, SSE, AVX and AVX-512; then an empty x87 stack, and no float exception traps.
	.globl	_ticktree_save_vectors
_ticktree_save_vectors:
	mov	ecx, [esp+4]
	cmp	byte ptr [esp+8], 0
	je	save_sse
	mov	eax, 231
	xor	edx, edx
	xsave	[ecx]
	jmp	saved
save_sse:
	fxsave	[ecx]
saved:
	fninit
	mov	dword ptr [esp+4], 8064
	ldmxcsr	dword ptr [esp+4]
	ret

	.globl	_ticktree_restore_vectors
_ticktree_restore_vectors:
	mov	ecx, [esp+4]
	cmp	byte ptr [esp+8], 0
	je	restore_sse
	mov	eax, 231
	xor	edx, edx
	xrstor	[ecx]
	ret
restore_sse:
	fxrstor	[ecx]
	ret
