; A boot ROM that runs one static Linux program in ring 0, and answers the few system calls that the
; tests' programs make. emulator.py has already put the program and its stack into memory.
;
; It reports through port 0xE9, in lines of hexadecimal: "@1 " or "@2 " and bytes for standard output
; or error, and at last "@0 " and the exit status. A fault finds no handler, and stops the machine.
ROM         equ 0xF0000
TASK_STATE  equ 0x4000
TRAP_STACK  equ 0x8000                  ; for a program that installs a handler with IST 1
STATUS      equ 0x8000
DESCRIPTORS equ 0x9000
MAPPINGS    equ 0x10000000              ; brk stays below, and mmap hands out what lies above
PAGE_TABLES equ 0x3FE00000
PAGES       equ 512 * 512
ENOMEM      equ 12
ENOSYS      equ 38
IMAGE       equ 0x3FF000                ; it starts with the arguments, and the stack lies below

absolute IMAGE + 0xF00                  ; emulator.py fills these in
entry:      resq 1
xcr0:       resq 1
next_input: resq 1
input_end:  resq 1
heap_end:   resq 1
next_map:   resq 1

section .text
bits 16
start:  cli
        o32 lgdt [cs:gdt_in_rom]
        mov eax, 0x11
        mov cr0, eax
        jmp dword 8:ROM + protected_mode

bits 32
protected_mode:
        mov ax, 16
        mov ds, ax
        mov es, ax
        mov ss, ax
        ; Bochs hands out the host's memory in the order of first use, but has loaded the image in
        ; one piece. So its pages must be the first that are used.
        mov esi, IMAGE
.touch: mov eax, [esi]
        add esi, 4096
        cmp esi, [heap_end]
        jb .touch
        mov esi, ROM + gdt              ; ltr writes to the table
        mov edi, DESCRIPTORS
        mov ecx, gdt_in_rom - gdt
        rep movsb
        lgdt [ROM + gdt_in_ram]
        mov dword [0x1000], 0x2003      ; the first GiB maps to itself
        mov edi, 0x3000
        mov [0x2000], edi
        or dword [0x2000], 3
        mov eax, PAGE_TABLES + 3
.table: stosd
        add edi, 4
        add eax, 4096
        cmp edi, 0x4000
        jb .table
        mov edi, PAGE_TABLES
        mov eax, 3
.page:  mov [edi], eax
        add edi, 8
        add eax, 4096
        cmp edi, PAGE_TABLES + 8 * PAGES
        jb .page
        mov dword [PAGE_TABLES], 0      ; a null pointer faults
        mov eax, 0x1000
        mov cr3, eax
        mov eax, 0x50620                ; PAE, SSE, FSGSBASE and XSAVE
        mov cr4, eax
        mov ecx, 0xC0000080             ; long mode and SYSCALL
        mov eax, 0x101
        xor edx, edx
        wrmsr
        mov eax, 0x80010033
        mov cr0, eax
        jmp 24:ROM + long_mode

bits 64
long_mode:
        mov qword [TASK_STATE + 36], TRAP_STACK
        mov ax, 40
        ltr ax
        xor ecx, ecx
        mov eax, [xcr0]
        xor edx, edx
        xsetbv
        fninit
        mov ecx, 0xC0000081             ; SYSCALL's segments, and then its address
        xor eax, eax
        mov edx, 24
        wrmsr
        inc ecx
        mov eax, ROM + system_call
        xor edx, edx
        wrmsr
        mov qword [next_map], MAPPINGS
        mov esp, IMAGE
        jmp [entry]

%macro answer 2
        cmp eax, %1
        je %2
%endmacro

system_call:
        lea rsp, [rsp - 128]            ; past the red zone
        push rcx
        push rdi
        push rsi
        push rdx
        call dispatch
        pop rdx
        pop rsi
        pop rdi
        pop rcx
        lea rsp, [rsp + 128]
        jmp rcx

dispatch:
        answer 0, read
        answer 1, write
        answer 9, mmap
        answer 10, mprotect
        answer 11, succeed              ; munmap: no address is handed out twice
        answer 12, brk
        answer 14, succeed              ; rt_sigprocmask
        answer 60, exit
        answer 158, set_thread_pointer
        answer 231, exit
        answer 318, getrandom
        mov rax, -ENOSYS
        ret

set_thread_pointer:
        wrfsbase rsi
succeed:
        xor eax, eax
        ret

read:   mov rax, [input_end]
        sub rax, [next_input]
        cmp rax, rdx
        cmova rax, rdx
        mov rdi, rsi
        mov rsi, [next_input]
        mov rcx, rax
        rep movsb
        mov [next_input], rsi
        ret

getrandom:
        xor eax, eax
.next:  cmp rax, rsi
        je .done
        rdrand ecx
        mov [rdi + rax], cl
        inc rax
        jmp .next
.done:  ret

%macro say 1
        mov al, %1
        out 0xE9, al
%endmacro

write:  say '@'
        lea eax, [rdi + '0']
        out 0xE9, al
        say ' '
        xor ecx, ecx
.next:  cmp rcx, rdx
        je .done
        movzx eax, byte [rsi + rcx]
        shr eax, 4
        say [ROM + digits + rax]
        movzx eax, byte [rsi + rcx]
        and eax, 15
        say [ROM + digits + rax]
        inc rcx
        jmp .next
.done:  say 10
        mov rax, rdx
        ret

brk:    cmp rdi, MAPPINGS
        ja .now
        cmp rdi, [heap_end]
        jb .now
        mov [heap_end], rdi
.now:   mov rax, [heap_end]
        ret

mmap:   mov rdi, [next_map]
        lea rcx, [rdi + rsi + 4095]
        and rcx, -4096
        mov rax, -ENOMEM
        cmp rcx, PAGE_TABLES
        ja .done
        mov [next_map], rcx
        call mprotect
        mov rax, rdi
.done:  ret

mprotect:                               ; bit 0 of an entry is "present", and bit 1 "writable"
        and edx, 3
        mov rax, rdi
        add rsi, rdi
.next:  mov rcx, rax
        shr rcx, 12
        lea r11, [rax + rdx]
        mov [PAGE_TABLES + 8 * rcx], r11
        invlpg [rax]
        add rax, 4096
        cmp rax, rsi
        jb .next
        jmp succeed

exit:   mov [STATUS], dil
        xor edi, edi
        mov esi, STATUS
        mov edx, 1
        call write
        mov esi, ROM + shutdown
        mov ecx, 8
        mov edx, 0x8900
        rep outsb
        hlt

digits:   db "0123456789abcdef"
shutdown: db "Shutdown"

align 8
gdt:    dq 0
        dq 0x00CF9B000000FFFF           ; 8: code of 32 bits
        dq 0x00CF93000000FFFF           ; 16: data
        dq 0x00AF9B000000FFFF           ; 24: code of 64 bits
        dq 0x00CF93000000FFFF           ; 32: data
        dq 0x0000890000000067 + (TASK_STATE << 16), 0
gdt_in_rom:
        dw gdt_in_rom - gdt - 1
        dd ROM + gdt
gdt_in_ram:
        dw gdt_in_rom - gdt - 1
        dd DESCRIPTORS

        times 0xFFF0 - ($ - $$) db 0
bits 16
        jmp 0xF000:start                ; where the CPU starts
        times 0x10000 - ($ - $$) db 0
