; x86-64 Windows, for MASM. x86_64_windows.S is the same for gcc and clang, and has the comments.
; A test holds the two to the same instructions.

EXTERN ticktree_on_penter:PROC
EXTERN ticktree_on_pexit:PROC
EXTERN ticktree_on_redirected_return:PROC
EXTERN ticktree_enter_import:PROC
EXTERN ticktree_leave_import:PROC
EXTERN ticktree_quick:QWORD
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

	HOOK	ticktree_full_penter, ticktree_on_penter
	HOOK	ticktree_full_pexit, ticktree_on_pexit
	HOOK	ticktree_redirected_return, ticktree_on_redirected_return

SAVE MACRO
	mov	[rsp], rax
	lahf
	seto	al
	mov	[rsp+8], rax
	mov	[rsp+16], rcx
	mov	[rsp+24], rdx
	mov	[rsp+32], r8
ENDM

RESTORE MACRO
	mov	r8, [rsp+32]
	mov	rdx, [rsp+24]
	mov	rcx, [rsp+16]
	mov	rax, [rsp+8]
	add	al, 127
	sahf
	mov	rax, [rsp]
	lea	rsp, [rsp+56]
ENDM

FIND_TOP MACRO thread
	mov	thread, qword ptr gs:[88]
	add	thread, qword ptr [ticktree_quick+8]
	mov	thread, [thread]
	add	thread, qword ptr [ticktree_quick+16]
	mov	thread, [thread]
	mov	rdx, [thread]
	shr	rdx, 22
	shl	rdx, 6
ENDM

COMMIT MACRO thread, event, step, miss
	mov	rdx, rax
	sub	rdx, [thread+8]
	cmp	rdx, 4095
	ja	miss
	mov	r8, [thread+16]
	mov	edx, [thread]
	and	edx, 32767
	cmp	edx, [r8+16]
	jae	miss
	mov	[thread+8], rax
	and	eax, 4095
	or	eax, event
	mov	[r8+rdx*4+192], eax
	add	qword ptr [thread], step
ENDM

	ALIGN 16
_penter PROC FRAME
	lea	rsp, [rsp-56]
	.allocstack 56
	.endprolog
	SAVE
	mov	[rsp+40], r9
	mov	[rsp+48], r10
	mov	r9, [rsp+56]
	mov	eax, r9d
	and	eax, 524280
	lea	rdx, [ticktree_quick]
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
	lea	rax, [r10+r10*2]
	add	rax, r9
	imul	rax, qword ptr [ticktree_quick+24]
	mov	rcx, qword ptr [ticktree_quick]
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
_penter ENDP

	ALIGN 16
_pexit PROC FRAME
	lea	rsp, [rsp-56]
	.allocstack 56
	.endprolog
	SAVE
	cmp	qword ptr [ticktree_quick], 0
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
_pexit ENDP

	ALIGN 16
ticktree_import_trampoline PROC FRAME
	push	rbp
	.pushreg rbp
	sub	rsp, 176
	.allocstack 176
	mov	rbp, rsp
	.setframe rbp, 0
	.endprolog
	mov	[rbp+32], r11
	mov	[rbp+40], rcx
	mov	[rbp+48], rdx
	mov	[rbp+56], r8
	mov	[rbp+64], r9
	movups	xmmword ptr [rbp+80], xmm0
	movups	xmmword ptr [rbp+96], xmm1
	movups	xmmword ptr [rbp+112], xmm2
	movups	xmmword ptr [rbp+128], xmm3
	movups	xmmword ptr [rbp+144], xmm4
	movups	xmmword ptr [rbp+160], xmm5
	mov	rcx, r11
	lea	rdx, [rbp+176]
	call	ticktree_enter_import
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
	movups	xmm0, xmmword ptr [rbp+80]
	movups	xmm1, xmmword ptr [rbp+96]
	movups	xmm2, xmmword ptr [rbp+112]
	movups	xmm3, xmmword ptr [rbp+128]
	movups	xmm4, xmmword ptr [rbp+144]
	movups	xmm5, xmmword ptr [rbp+160]
	call	qword ptr [r11+24]
	mov	[rbp+40], rax
	mov	[rbp+48], rdx
	movups	xmmword ptr [rbp+80], xmm0
	movups	xmmword ptr [rbp+96], xmm1
	movups	xmmword ptr [rbp+112], xmm2
	movups	xmmword ptr [rbp+128], xmm3
	mov	rsp, rbp
	mov	rcx, [rbp+32]
	call	ticktree_leave_import
	mov	rax, [rbp+40]
	mov	rdx, [rbp+48]
	movups	xmm0, xmmword ptr [rbp+80]
	movups	xmm1, xmmword ptr [rbp+96]
	movups	xmm2, xmmword ptr [rbp+112]
	movups	xmm3, xmmword ptr [rbp+128]
	lea	rsp, [rbp+176]
	pop	rbp
	ret
ticktree_import_trampoline ENDP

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
