/* Steps through each of FUNCTIONS, and unwinds the stack from every instruction as a profiler would.
 * It prints the steps of each function, and how many of them did not lead back to its caller. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <unwind.h>

#define X(name) void name(void);
FUNCTIONS
#undef X

/* Calls the function with the trap flag set, and each callee-saved register holding its own number. */
void traced(void *a, void *b, void *c, uint64_t count, void (*function)(void));
extern const char returned[];
__asm__(".text\n"
        "traced: .cfi_startproc; .cfi_undefined rip\n"
        "push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15; push %rax\n"
        "mov $3, %ebx; mov $6, %ebp; mov $12, %r12d; mov $13, %r13d; mov $14, %r14d; mov $15, %r15d\n"
        "mov %rsp, caller_stack(%rip)\n"
        "pushf; orl $0x100, (%rsp); popf\n"
        "call *%r8\n"
        "returned: pop %rax; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx\n"
        "ret; .cfi_endproc\n");

uintptr_t caller_stack;
static volatile long steps, lost;

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *found)
{
    static const int saved[] = {3, 6, 12, 13, 14, 15};
    if (_Unwind_GetIP(frame) != (uintptr_t)returned)
        return _URC_NO_REASON;
    int intact = _Unwind_GetCFA(frame) == caller_stack;
    for (int i = 0; i < 6; i++)
        intact &= _Unwind_GetGR(frame, saved[i]) == (_Unwind_Word)saved[i];
    *(int *)found = intact;
    return _URC_END_OF_STACK;
}

static void on_step(int signal, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    int found = 0;
    (void)signal, (void)info;
    if (registers[REG_RIP] == (greg_t)returned) {
        registers[REG_EFL] &= ~0x100;
        return;
    }
    _Unwind_Backtrace(visit, &found);
    steps += 1;
    lost += !found;
}

int main(void)
{
    static uint64_t buffers[3][4096];
    struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO};
    sigaction(SIGTRAP, &action, NULL);
#define X(name)                                          \
    steps = lost = 0;                                    \
    traced(buffers[0], buffers[1], buffers[2], 3, name); \
    printf(#name " %ld %ld\n", steps, lost);
    FUNCTIONS
    return 0;
}
