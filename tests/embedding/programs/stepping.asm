; Steps through trace.c's runs by the CPU's trap flag. It needs ring 0, where boot.asm leaves a program.
;
; Before each instruction the handler makes a checksum of its address, the stack pointer, and the
; registers that `uses` lists for it. In the first run it appends that to the trace, and later compares.
default rel
extern diverged, unknown_instruction, trace_is_full
global install_handler, start_stepping, stop_stepping, uses, trace_next, trace_end, replaying
section .note.GNU-stack noalloc noexec nowrite progbits

PROGRAM   equ 0x400000
TRAP_FLAG equ 0x100
; An entry of `uses` has a bit for each of 16 general registers. Three bits from MASK on give the mask
; register, and three from LANES on the logarithm of the number of its bits that count. For a gather
; or scatter it also has INDEXED, and in the bits above that the register of the indexes.
MASK      equ 16
LANES     equ 19
INDEXED   equ 24
KNOWN     equ 1 << 31

section .bss
uses:       resq 1
trace_next: resq 1
trace_end:  resq 1
replaying:  resq 1
previous:   resq 1
registers:  resq 24
vectors:    resq 8 * 32
gates:      resq 4

section .text
install_handler:
        lea rax, [on_step]
        mov [gates + 16], ax
        mov dword [gates + 18], 0x8E010018      ; an interrupt gate to segment 24, on IST 1
        shr rax, 16
        mov [gates + 22], rax
        lea rax, [gates]
        mov [rsp - 8], rax
        mov word [rsp - 10], 31
        lidt [rsp - 10]
        ret

start_stepping:
        pushf
        or dword [rsp], TRAP_FLAG
        popf
        ret

stop_stepping:
        pushf
        and dword [rsp], ~TRAP_FLAG
        popf
        ret

%macro keep 2-*                                 ; a register's number, and then registers from it on
  %assign number %1
  %rep %0 - 1
    %rotate 1
        mov [registers + 8 * number], %1
    %assign number number + 1
  %endrep
%endmacro

on_step:
        keep 0, rax, rcx, rdx, rbx
        mov rbx, [rsp]                          ; the next instruction
        mov rax, [rsp + 24]                     ; the stack pointer
        crc32 rax, rbx
        mov rcx, [uses]
        mov ecx, [rcx + 4 * rbx - 4 * PROGRAM]
        xor ecx, KNOWN
        js .unknown
        jnz .registers
.checksum:
        mov rcx, [trace_next]
        cmp qword [replaying], 0
        jne .compare
        cmp rcx, [trace_end]
        je .full
        mov [rcx], eax
.compare:
        cmp [rcx], eax
        jne .diverged
        add qword [trace_next], 4
        mov [previous], rbx
        mov rax, [registers]
        mov rcx, [registers + 8]
        mov rdx, [registers + 16]
        mov rbx, [registers + 24]
        iretq

.registers:
        keep 5, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
        btr ecx, INDEXED
        jc .indexes
.masks: test ecx, 7 << MASK
        jz .each
  %assign number 1
  %rep 7
        kmovq [registers + 8 * (16 + number)], k%[number]
    %assign number number + 1
  %endrep
        mov edx, ecx
        shr edx, MASK
        and edx, 7
        mov rdx, [abs registers + 8 * (16 + rdx)]
        mov esi, 1
        ror ecx, LANES                          ; a shift reads its count from the low bits
        shl esi, cl
        rol ecx, LANES
        bzhi rdx, rdx, rsi
        crc32 rax, rdx
        mov rsi, [registers + 8 * 6]
        and ecx, 0xFFFF
        jz .checksum
.each:  bsf edx, ecx
        crc32 rax, qword [abs registers + 8 * rdx]
        btr ecx, edx
        test ecx, ecx
        jnz .each
        jmp .checksum

.indexes:
  %assign number 0
  %rep 32
        vmovdqu64 [vectors + 64 * number], zmm%[number]
    %assign number number + 1
  %endrep
        mov edx, ecx
        shr edx, INDEXED + 1
        shl edx, 6
  %assign number 0
  %rep 8
        crc32 rax, qword [abs vectors + rdx + 8 * number]
    %assign number number + 1
  %endrep
        and ecx, (1 << INDEXED) - 1
        jmp .masks

.diverged:
        mov rdi, [previous]
        mov rsi, rbx
        mov rax, diverged
        jmp .leave
.unknown:
        mov rdi, rbx
        mov rax, unknown_instruction
        jmp .leave
.full:  mov rax, trace_is_full
.leave: mov rsp, [rsp + 24]                     ; the handler's own stack is too small for printf
        sub rsp, 256
        and rsp, -16
        call rax
