#include <stdint.h>
struct aarch64_sysctl_cpu_id {
    uint64_t ac_midr, ac_aa64isar0, ac_aa64pfr0;
};
