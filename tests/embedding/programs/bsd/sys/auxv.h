#define AT_HWCAP 25
int elf_aux_info(int, void *, int);
