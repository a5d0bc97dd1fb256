; `guard NAME`, with the linker's --wrap=NAME, puts canaries in the callee-saved registers around
; every call of a kernel, also from another kernel. A change ends the program with status 7.
default rel
extern _exit
section .note.GNU-stack noalloc noexec nowrite progbits
section .text

%macro each_saved 1
    %1 rbx, 1
    %1 rbp, 2
    %1 r12, 3
    %1 r13, 4
    %1 r14, 5
    %1 r15, 6
%endmacro

%macro plant 2
    mov [rsp + 8 * %2], %1
    mov %1, 0x5ca1ab1e0ddba110 + %2
%endmacro

%macro inspect 2
    mov r11, 0x5ca1ab1e0ddba110 + %2
    cmp %1, r11
    jne changed
    mov %1, [rsp + 8 * %2]
%endmacro

guarded_call:
    sub rsp, 56
    mov [rsp], rsp
    each_saved plant
    call r11
    cmp [rsp], rsp
    jne changed
    each_saved inspect
    add rsp, 56
    ret

changed:
    mov edi, 7
    call _exit wrt ..plt

%macro guard 1
    extern __real_%1
    global __wrap_%1
__wrap_%1:
    lea r11, [__real_%1]
    jmp guarded_call
%endmacro
