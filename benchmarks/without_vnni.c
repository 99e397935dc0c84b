/* Hides AVX-512 and VNNI from one process and its children, so that every library takes its AVX2 code.
 * It needs x86-64 Linux with `cpuid_fault` in /proc/cpuinfo.
 *
 *     cc -shared -fPIC -o without_vnni.so benchmarks/without_vnni.c
 *     LD_PRELOAD=$PWD/without_vnni.so python -m benchmarks.speed FOLDER --only rare loose
 */
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Answers a CPUID instruction that has faulted. Any other fault is left to end the process. */
static void answer(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (info->si_code != SI_KERNEL || *(unsigned short *)registers[REG_RIP] != 0xA20F) {
        signal(number, SIG_DFL);
        return;
    }
    unsigned leaf = registers[REG_RAX], subleaf = registers[REG_RCX], a, b, c, d;
    syscall(SYS_arch_prctl, ARCH_SET_CPUID, 1);
    __cpuid_count(leaf, subleaf, a, b, c, d);
    syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0);
    if (leaf == 7 && subleaf == 0) {
        b &= ~(bit_AVX512F | bit_AVX512DQ | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL | bit_AVX512IFMA);
        c &= ~bit_AVX512VNNI;
        d &= ~(bit_AMX_TILE | bit_AMX_INT8);
    }
    if (leaf == 7 && subleaf == 1) {
        a = d = 0; /* AVX-VNNI, and the later extensions */
    }
    registers[REG_RAX] = a;
    registers[REG_RBX] = b;
    registers[REG_RCX] = c;
    registers[REG_RDX] = d;
    registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void start(void) {
    struct sigaction action = {.sa_sigaction = answer, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    if (syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0)) {
        perror("this processor cannot hide its features");
        _exit(1);
    }
}
