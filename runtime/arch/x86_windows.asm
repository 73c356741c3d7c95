; 32-bit x86 Windows, for MASM. x86_windows.S is the same for gcc and clang, and has the comments.
; A test holds the two to the same instructions.

.686p
.xmm
.model flat

EXTERN _ticktree_on_penter:PROC
EXTERN _ticktree_on_pexit:PROC

.code

HOOK MACRO hook_name, handler
hook_name PROC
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
	movaps	xmmword ptr [esp+16], xmm0
	movaps	xmmword ptr [esp+32], xmm1
	movaps	xmmword ptr [esp+48], xmm2
	movaps	xmmword ptr [esp+64], xmm3
	movaps	xmmword ptr [esp+80], xmm4
	movaps	xmmword ptr [esp+96], xmm5
	movaps	xmmword ptr [esp+112], xmm6
	movaps	xmmword ptr [esp+128], xmm7
	mov	eax, [ebp+4]
	mov	[esp], eax
	lea	eax, [ebp+8]
	mov	[esp+4], eax
	mov	eax, [ebp]
	mov	[esp+8], eax
	call	handler
	movaps	xmm0, xmmword ptr [esp+16]
	movaps	xmm1, xmmword ptr [esp+32]
	movaps	xmm2, xmmword ptr [esp+48]
	movaps	xmm3, xmmword ptr [esp+64]
	movaps	xmm4, xmmword ptr [esp+80]
	movaps	xmm5, xmmword ptr [esp+96]
	movaps	xmm6, xmmword ptr [esp+112]
	movaps	xmm7, xmmword ptr [esp+128]
	mov	edx, [ebp-16]
	mov	ecx, [ebp-12]
	mov	eax, [ebp-8]
	add	al, 127
	sahf
	mov	eax, [ebp-4]
	leave
	ret
hook_name ENDP
ENDM

	HOOK	__penter, _ticktree_on_penter
	HOOK	__pexit, _ticktree_on_pexit

_ticktree_bare_probe PROC
	call	__penter
	call	__pexit
	ret
_ticktree_bare_probe ENDP

_ticktree_call_on_stack PROC
	jmp	dword ptr [esp+8]
_ticktree_call_on_stack ENDP

_ticktree_save_vectors PROC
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
_ticktree_save_vectors ENDP

_ticktree_restore_vectors PROC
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
_ticktree_restore_vectors ENDP

END
