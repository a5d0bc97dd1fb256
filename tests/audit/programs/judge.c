/* Runs the function `kernel` on each case of standard input, and prints all that it leaves.
 *
 * A case is six arguments, each a kind and a number of eight bytes. A buffer's bytes follow it.
 * Each case runs twice: with its buffers just after pages that fault, and just before them.
 */
#define _DEFAULT_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>

enum { NUMBER, BUFFER, ALIAS, ARGUMENTS = 6, ROOM = 1 << 18, GUARD = 1 << 24 };

/* Calls the kernel with other registers dirty, and returns its result. Traps if it breaks the ABI. */
int checked_call(const uint64_t *arguments, int has_avx);
__asm__(".intel_syntax noprefix\n"
        ".text\n"
        "checked_call:\n"
        "  .irp r, rbx, rbp, r12, r13, r14, r15, rax\n push \\r\n .endr\n"
        "  test esi, esi\n jz 1f\n"
        "  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
        "    vpcmpeqb ymm\\n, ymm\\n, ymm\\n\n"
        "  .endr\n"
        "1:.irp r, rax, rbx, rbp, r10, r11, r12, r13, r14, r15\n mov \\r, 0x5a5a5a5a\n .endr\n"
        "  mov r9, [rdi + 40]\n mov r8, [rdi + 32]\n mov rcx, [rdi + 24]\n"
        "  mov rdx, [rdi + 16]\n mov rsi, [rdi + 8]\n mov rdi, [rdi]\n"
        "  stc\n call kernel\n"
        "  .irp r, rbx, rbp, r12, r13, r14, r15\n cmp \\r, 0x5a5a5a5a\n jne 2f\n .endr\n"
        "  pushfq\n pop rcx\n test ch, 4\n jnz 2f\n" /* the direction flag */
        "  .irp r, rcx, r15, r14, r13, r12, rbp, rbx\n pop \\r\n .endr\n"
        "  ret\n"
        "2:ud2\n"
        ".att_syntax\n");

int main(int argc, char **argv)
{
    static uint8_t given[ARGUMENTS][ROOM];
    uint8_t *rooms[ARGUMENTS];
    uint64_t heads[ARGUMENTS][2], arguments[ARGUMENTS];
    const int has_result = argc > 1 && !strcmp(argv[1], "result");
    const struct itimerval limit = {.it_value = {.tv_sec = 1}};

    setitimer(ITIMER_VIRTUAL, &limit, NULL); /* an edit may loop for ever */
    for (int i = 0; i < ARGUMENTS; i++) {
        rooms[i] = mmap(NULL, ROOM + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (rooms[i] == MAP_FAILED || mprotect(rooms[i] += GUARD, ROOM, PROT_READ | PROT_WRITE))
            return 2;
    }
    for (;;) {
        for (int i = 0; i < ARGUMENTS; i++) {
            if (fread(heads[i], sizeof heads[i], 1, stdin) != 1)
                return 0;
            if (heads[i][0] == BUFFER && fread(given[i], 1, heads[i][1], stdin) != heads[i][1])
                return 2;
        }
        for (int at_end = 0; at_end < 2; at_end++) {
            for (int i = 0; i < ARGUMENTS; i++) {
                const uint64_t kind = heads[i][0], number = heads[i][1];
                arguments[i] = kind == ALIAS ? arguments[number] : number;
                if (kind == BUFFER) {
                    uint8_t *start = rooms[i] + (at_end ? ROOM - number : 0);
                    arguments[i] = (uintptr_t)memcpy(start, given[i], number);
                }
            }
            const int result = checked_call(arguments, __builtin_cpu_supports("avx2"));
            printf("%d\n", has_result ? result : 0);
            for (int i = 0; i < ARGUMENTS; i++)
                if (heads[i][0] == BUFFER)
                    fwrite((void *)(uintptr_t)arguments[i], 1, heads[i][1], stdout);
        }
    }
}
