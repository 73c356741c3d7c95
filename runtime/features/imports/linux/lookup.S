// dlsym's answer depends on who calls it, so these two keep their own frames out of its sight.
#include <cet.h>

	.text

// ticktree_call_via(first, second, third, function, epilogue): calls `function` as if from the
// module that holds `epilogue`, which has to be `add $8, %rsp; ret`.
	.globl	ticktree_call_via
	.hidden	ticktree_call_via
	.type	ticktree_call_via, @function
ticktree_call_via:
	push	%r8
	push	%r8
	jmp	*%rcx
	.size	ticktree_call_via, . - ticktree_call_via

// Takes dlsym's place. RTLD_NEXT (-1) and RTLD_DEFAULT (0) go straight on.
	.globl	ticktree_dlsym_stub
	.hidden	ticktree_dlsym_stub
	.type	ticktree_dlsym_stub, @function
ticktree_dlsym_stub:
	.cfi_startproc
	_CET_ENDBR
	lea	1(%rdi), %rax
	cmp	$1, %rax
	ja	ticktree_dlsym_in_handle
	jmp	*dlsym@GOTPCREL(%rip)
	.cfi_endproc
	.size	ticktree_dlsym_stub, . - ticktree_dlsym_stub

	.section .note.GNU-stack, "", @progbits
