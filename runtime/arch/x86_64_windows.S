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

	HOOK	ticktree_full_penter, ticktree_on_penter
	HOOK	ticktree_full_pexit, ticktree_on_pexit
	HOOK	ticktree_redirected_return, ticktree_on_redirected_return

// Saves what both quick paths use, and gives it back. quick_path.cpp explains the numbers.
.macro	SAVE
	mov	[rsp], rax
	lahf
	seto	al
	mov	[rsp+8], rax
	mov	[rsp+16], rcx
	mov	[rsp+24], rdx
	mov	[rsp+32], r8
.endm

.macro	RESTORE
	mov	r8, [rsp+32]
	mov	rdx, [rsp+24]
	mov	rcx, [rsp+16]
	mov	rax, [rsp+8]
	add	al, 127
	sahf
	mov	rax, [rsp]
	lea	rsp, [rsp+56]
.endm

// The Thread goes into `thread`, and its top Frame into rdx.
.macro	FIND_TOP thread
	mov	\thread, qword ptr gs:[88]
	add	\thread, qword ptr [rip+ticktree_quick+8]
	mov	\thread, [\thread]
	add	\thread, qword ptr [rip+ticktree_quick+16]
	mov	\thread, [\thread]
	mov	rdx, [\thread]
	shr	rdx, 22
	shl	rdx, 6
.endm

// rax is the time. Windows has no handlers that cut into a thread, so plain stores will do.
.macro	COMMIT thread, event, step, miss
	mov	rdx, rax
	sub	rdx, [\thread+8]
	cmp	rdx, 4095
	ja	\miss
	mov	r8, [\thread+16]
	mov	edx, [\thread]
	and	edx, 32767
	cmp	edx, [r8+16]
	jae	\miss
	mov	[\thread+8], rax
	and	eax, 4095
	or	eax, \event
	mov	[r8+rdx*4+192], eax
	add	qword ptr [\thread], \step
.endm

	.globl	_penter
	.p2align 4
	.seh_proc _penter
_penter:
	lea	rsp, [rsp-56]
	.seh_stackalloc 56
	.seh_endprologue
	SAVE
	mov	[rsp+40], r9
	mov	[rsp+48], r10
// r9 is the pc, r8 the CFA and r10 the caller.
	mov	r9, [rsp+56]
	mov	eax, r9d
	and	eax, 524280
	lea	rdx, [rip+ticktree_quick]
	mov	rdx, [rdx+rax+32]
	movzx	r8d, dx
	shr	rdx, 16
	cmp	rdx, r9
	jne	enter_missed
	lea	rax, [rsp+64]
	btr	r8d, 0
	cmovc	rax, rbp
	add	r8, rax
	mov	r10, [r8-8]
// rcx is the Site.
	lea	rax, [r10+r10*2]
	add	rax, r9
	imul	rax, qword ptr [rip+ticktree_quick+24]
	mov	rcx, qword ptr [rip+ticktree_quick]
	mov	rcx, [rcx]
	shr	rax, cl
	shl	rax, 6
	and	rcx, -64
	add	rcx, rax
probe_site:
	cmp	[rcx], r9
	jne	next_site
	cmp	[rcx+8], r10
	jne	next_site
	FIND_TOP r9
	mov	rax, [rcx+24]
	add	rax, r8
	cmp	rax, [rdx]
	jne	enter_missed
	movzx	eax, word ptr [rcx+60]
	test	[rdx+62], ax
	jnz	enter_missed
	cmp	r8, [rdx+8]
	je	enter_missed
	cmp	qword ptr [rdx+64], 1
	je	enter_missed
	mov	[rdx+64], r8
	mov	[rdx+72], r8
	lea	rax, [rsp+64]
	mov	[rdx+80], rax
	mov	qword ptr [rdx+88], 0
	sub	r8, 8
	mov	[rdx+96], r8
	mov	[rdx+104], r10
	mov	rcx, [rcx+56]
	mov	[rdx+120], rcx
	shl	ecx, 12
	mov	r8, rdx
	rdtsc
	shl	rdx, 32
	or	rax, rdx
	mov	[r8+112], rax
	COMMIT	r9, ecx, 4194305, enter_missed
	mov	r9, [rsp+40]
	mov	r10, [rsp+48]
	RESTORE
	ret
next_site:
	add	rcx, 64
	cmp	qword ptr [rcx-64], 0
	jne	probe_site
enter_missed:
	mov	r9, [rsp+40]
	mov	r10, [rsp+48]
	RESTORE
	jmp	ticktree_full_penter
	.seh_endproc

// A region's frame has no stack pointer, so it never matches.
	.globl	_pexit
	.p2align 4
	.seh_proc _pexit
_pexit:
	lea	rsp, [rsp-56]
	.seh_stackalloc 56
	.seh_endprologue
	SAVE
	cmp	qword ptr [rip+ticktree_quick], 0
	je	exit_missed
	FIND_TOP rcx
	lea	rax, [rsp+64]
	xor	rax, [rdx+16]
	or	rax, [rdx+24]
	jnz	exit_missed
	rdtsc
	shl	rdx, 32
	or	rax, rdx
	COMMIT	rcx, 4096, -4194303, exit_missed
	RESTORE
	ret
exit_missed:
	RESTORE
	jmp	ticktree_full_pexit
	.seh_endproc

// Stands between a caller and a library's function, whose Foreign is in r11. It has a frame like any
// function, so unwinders need no help, but the arguments on the stack have to be copied below it.
	.globl	ticktree_import_trampoline
	.p2align 4
	.seh_proc ticktree_import_trampoline
ticktree_import_trampoline:
	push	rbp
	.seh_pushreg rbp
	sub	rsp, 176
	.seh_stackalloc 176
	mov	rbp, rsp
	.seh_setframe rbp, 0
	.seh_endprologue
	mov	[rbp+32], r11
	mov	[rbp+40], rcx
	mov	[rbp+48], rdx
	mov	[rbp+56], r8
	mov	[rbp+64], r9
	movups	[rbp+80], xmm0
	movups	[rbp+96], xmm1
	movups	[rbp+112], xmm2
	movups	[rbp+128], xmm3
	movups	[rbp+144], xmm4
	movups	[rbp+160], xmm5
	mov	rcx, r11
	lea	rdx, [rbp+176]
	call	ticktree_enter_import
// From the top down, which is how a stack may grow. The home space is left as it is.
	add	rax, 8
	and	rax, -16
	jmp	copy_next
copy_arguments:
	push	qword ptr [rbp+rax+184]
	push	qword ptr [rbp+rax+176]
	sub	rax, 16
copy_next:
	cmp	rax, 32
	ja	copy_arguments
	sub	rsp, 32
	mov	r11, [rbp+32]
	mov	rcx, [rbp+40]
	mov	rdx, [rbp+48]
	mov	r8, [rbp+56]
	mov	r9, [rbp+64]
	movups	xmm0, [rbp+80]
	movups	xmm1, [rbp+96]
	movups	xmm2, [rbp+112]
	movups	xmm3, [rbp+128]
	movups	xmm4, [rbp+144]
	movups	xmm5, [rbp+160]
	call	qword ptr [r11+24]
	mov	[rbp+40], rax
	mov	[rbp+48], rdx
	movups	[rbp+80], xmm0
	movups	[rbp+96], xmm1
	movups	[rbp+112], xmm2
	movups	[rbp+128], xmm3
	mov	rsp, rbp
	mov	rcx, [rbp+32]
	call	ticktree_leave_import
	mov	rax, [rbp+40]
	mov	rdx, [rbp+48]
	movups	xmm0, [rbp+80]
	movups	xmm1, [rbp+96]
	movups	xmm2, [rbp+112]
	movups	xmm3, [rbp+128]
	lea	rsp, [rbp+176]
	pop	rbp
	ret
	.seh_endproc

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
