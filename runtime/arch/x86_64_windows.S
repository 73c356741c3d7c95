// x86-64 Windows: MSVC's hooks, and what C++ cannot say. x86_64_windows.asm is the same for MASM.
	.intel_syntax noprefix
	.text

// Called in the midst of a function that has made no room for it: every register and flag is live,
// and the stack may be aligned or not. lahf and seto are much quicker than pushf and popf.
.macro	HOOK name, handler
	.globl	\name
	.p2align 4
	.seh_proc \name
\name:
	push	rbp
	.seh_pushreg rbp
	lea	rsp, [rsp-64]
	.seh_stackalloc 64
	mov	rbp, rsp
	.seh_setframe rbp, 0
	.seh_endprologue
	mov	[rbp], rax
	lahf
	seto	al
	mov	[rbp+8], rax
	mov	[rbp+16], rcx
	mov	[rbp+24], rdx
	mov	[rbp+32], r8
	mov	[rbp+40], r9
	mov	[rbp+48], r10
	mov	[rbp+56], r11
	and	rsp, -16
	sub	rsp, 128
	movaps	[rsp+32], xmm0
	movaps	[rsp+48], xmm1
	movaps	[rsp+64], xmm2
	movaps	[rsp+80], xmm3
	movaps	[rsp+96], xmm4
	movaps	[rsp+112], xmm5
	mov	rcx, [rbp+72]
	lea	rdx, [rbp+80]
	mov	r8, [rbp+64]
	call	\handler
	movaps	xmm0, [rsp+32]
	movaps	xmm1, [rsp+48]
	movaps	xmm2, [rsp+64]
	movaps	xmm3, [rsp+80]
	movaps	xmm4, [rsp+96]
	movaps	xmm5, [rsp+112]
	mov	rcx, [rbp+16]
	mov	rdx, [rbp+24]
	mov	r8, [rbp+32]
	mov	r9, [rbp+40]
	mov	r10, [rbp+48]
	mov	r11, [rbp+56]
	mov	rax, [rbp+8]
	add	al, 127
	sahf
	mov	rax, [rbp]
	lea	rsp, [rbp+64]
	pop	rbp
	ret
	.seh_endproc
.endm

	HOOK	_penter, ticktree_on_penter
	HOOK	_pexit, ticktree_on_pexit
	HOOK	ticktree_redirected_return, ticktree_on_redirected_return

// An empty function as MSVC would instrument it, to be timed.
	.globl	ticktree_bare_probe
ticktree_bare_probe:
	call	_penter
	call	_pexit
	ret

// Windows checks the stack pointer against the thread's limits, so the stack stays the host's.
	.globl	ticktree_call_on_stack
ticktree_call_on_stack:
	jmp	rdx

// *rcx is 0 at first, then 1 if rbp is untouched, or else its offset from rdx + 32.
	.globl	ticktree_caller_fp
ticktree_caller_fp:
	mov	r8, rbp
	movsxd	rax, dword ptr [rcx]
	test	eax, eax
	jz	ticktree_learn_caller_fp
	jns	untouched
	mov	r8, [rdx+rax+32]
untouched:
	mov	rax, r8
	ret

// SSE, AVX and AVX-512; then no float exception traps.
	.globl	ticktree_save_vectors
ticktree_save_vectors:
	test	dl, dl
	jz	save_sse
	mov	eax, 230
	xor	edx, edx
	xsave	[rcx]
	jmp	saved
save_sse:
	fxsave	[rcx]
saved:
	mov	dword ptr [rsp+8], 8064
	ldmxcsr	dword ptr [rsp+8]
	ret

	.globl	ticktree_restore_vectors
ticktree_restore_vectors:
	test	dl, dl
	jz	restore_sse
	mov	eax, 230
	xor	edx, edx
	xrstor	[rcx]
	ret
restore_sse:
	fxrstor	[rcx]
	ret
