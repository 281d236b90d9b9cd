/* A stand-in for NVIDIA's libraries, for tests. It declares its own types, so that it checks the binding's.

   STANDIN_GPUS   how many GPUs there are (default 1). CUDA lists them in the reverse of NVML's order.
   STANDIN_NAME   their name
   STANDIN_SEED   the seed of the noise
   STANDIN_FAULT  words that stage faults; grep for fault( to see them. "word:1" is for NVML's GPU 1 only.
   STANDIN_JOB    a file. While it exists, a job runs on GPU 0.
   STANDIN_LOG    a file that gets a line for each context made, and for each released with its GPU time.

   With -DOLD, the calls that drivers of 2017 lack are left out. */
#pragma once
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST = 8, MIB = 1 << 20, MULTIPROCESSORS = 56 };
static const uint64_t MEMORY = 16384ull * MIB, RESERVED = 115ull * MIB;

/* Whether each GPU has computed, which NVML shows as power. */
extern int standin_loaded[MOST];
/* Lets time pass on the host. */
void standin_wait(double seconds);

static inline const char *setting(const char *name, const char *otherwise) {
	const char *value = getenv(name);
	return value ? value : otherwise;
}

static inline int gpus(void) { return atoi(setting("STANDIN_GPUS", "1")); }

static inline const char *product(void) { return setting("STANDIN_NAME", "Tesla P100-PCIE-16GB"); }

static inline int bus(int gpu) { return 0x3b + 0x10 * gpu; }

static inline int fault(const char *word, int gpu) {
	char all[256], any[64], one[64];
	if (!getenv("STANDIN_FAULT")) return 0;
	snprintf(all, sizeof all, " %s ", getenv("STANDIN_FAULT"));
	snprintf(any, sizeof any, " %s ", word);
	snprintf(one, sizeof one, " %s:%d ", word, gpu);
	return strstr(all, any) || strstr(all, one);
}

static inline void hang_if(const char *word, int gpu) {
	while (fault(word, gpu)) sleep(1);
}
