; x86-64 Windows, for MASM. x86_64_windows.S is the same for gcc and clang, and has the comments.
; A test holds the two to the same instructions.

EXTERN ticktree_on_penter:PROC
EXTERN ticktree_on_pexit:PROC
EXTERN ticktree_on_redirected_return:PROC
EXTERN ticktree_learn_caller_fp:PROC

.code

HOOK MACRO hook_name, handler
	ALIGN 16
hook_name PROC FRAME
	push	rbp
	.pushreg rbp
	lea	rsp, [rsp-64]
	.allocstack 64
	mov	rbp, rsp
	.setframe rbp, 0
	.endprolog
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
	movaps	xmmword ptr [rsp+32], xmm0
	movaps	xmmword ptr [rsp+48], xmm1
	movaps	xmmword ptr [rsp+64], xmm2
	movaps	xmmword ptr [rsp+80], xmm3
	movaps	xmmword ptr [rsp+96], xmm4
	movaps	xmmword ptr [rsp+112], xmm5
	mov	rcx, [rbp+72]
	lea	rdx, [rbp+80]
	mov	r8, [rbp+64]
	call	handler
	movaps	xmm0, xmmword ptr [rsp+32]
	movaps	xmm1, xmmword ptr [rsp+48]
	movaps	xmm2, xmmword ptr [rsp+64]
	movaps	xmm3, xmmword ptr [rsp+80]
	movaps	xmm4, xmmword ptr [rsp+96]
	movaps	xmm5, xmmword ptr [rsp+112]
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
hook_name ENDP
ENDM

	HOOK	_penter, ticktree_on_penter
	HOOK	_pexit, ticktree_on_pexit
	HOOK	ticktree_redirected_return, ticktree_on_redirected_return

ticktree_bare_probe PROC
	call	_penter
	call	_pexit
	ret
ticktree_bare_probe ENDP

ticktree_call_on_stack PROC
	jmp	rdx
ticktree_call_on_stack ENDP

ticktree_caller_fp PROC
	mov	r8, rbp
	movsxd	rax, dword ptr [rcx]
	test	eax, eax
	jz	ticktree_learn_caller_fp
	jns	untouched
	mov	r8, [rdx+rax+32]
untouched:
	mov	rax, r8
	ret
ticktree_caller_fp ENDP

ticktree_save_vectors PROC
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
ticktree_save_vectors ENDP

ticktree_restore_vectors PROC
	test	dl, dl
	jz	restore_sse
	mov	eax, 230
	xor	edx, edx
	xrstor	[rcx]
	ret
restore_sse:
	fxrstor	[rcx]
	ret
ticktree_restore_vectors ENDP

END
