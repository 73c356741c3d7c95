// Linked into the user's module with --wrap=HOOK, in place of its PLT entry for that hook.
//
// The loader runs ifunc resolvers, which are instrumented like any function, before it has filled
// the slots that the PLT jumps through. It fills this one first.
#define JOINED(prefix, name) prefix##name
#define NAMED(prefix, name) JOINED(prefix, name)
#define STUB NAMED(__wrap_, HOOK)
#define REAL NAMED(__real_, HOOK)

	.text
	.globl	STUB
	.hidden	STUB
	.type	STUB, %function
	.p2align 4
STUB:
	.cfi_startproc
#ifdef __aarch64__
#define PROTECTIONS 0xC0000000
	hint	34  // bti c
	adrp	x16, :got:REAL
	ldr	x16, [x16, :got_lo12:REAL]
	br	x16
#else
#define PROTECTIONS 0xC0000002
	endbr64
	jmp	*REAL@GOTPCREL(%rip)
#endif
	.cfi_endproc
	.size	STUB, . - STUB

// One object without this note would cost the module its branch and return protection.
	.section .note.gnu.property, "a"
	.p2align 3
	.long	4, 16, 5
	.asciz	"GNU"
	.long	PROTECTIONS, 4, 3, 0

	.section .note.GNU-stack, "", %progbits
