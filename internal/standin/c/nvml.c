#include "standin.h"

#include <time.h>

enum { UNINITIALISED = 1, BAD = 2, UNSUPPORTED = 3, DENIED = 4, NOT_FOUND = 6, TOO_SMALL = 7, LOST = 15 };

/* A handle is a GPU's index plus FIRST, and a MIG instance's is that plus 16 times one more than its slot. */
typedef uintptr_t Device;
#define FIRST 0x7f0000001000
#define GPU ((int)((d - FIRST) % 16))
#define SLOT ((int)((d - FIRST) / 16) - 1)

int standin_loaded[MOST];
static int started;

static int check(Device d) {
	if (!started) return UNINITIALISED;
	if (d < FIRST || GPU >= gpus()) return BAD;
	hang_if("hang", GPU);
	if (fault("crash", GPU)) abort();
	return fault("lost", GPU) ? LOST : fault("unknown", GPU) ? 999 : 0;
}

#define CHECK if (check(d)) return check(d)
#define ANSWER(to, value) CHECK; *(to) = (value); return 0
#define UNLESS(word) if (!check(d) && fault(word, GPU)) return UNSUPPORTED

static int job(int gpu) { return gpu == 0 && access(setting("STANDIN_JOB", ""), F_OK) == 0; }
static int working(int gpu) { return standin_loaded[gpu] || job(gpu) || fault("busy", gpu); }
static uint64_t used(int gpu) { return (job(gpu) || fault("busy", gpu) ? 6000ull : 5ull) * MIB; }
static unsigned milliwatts(int gpu) { return standin_loaded[gpu] ? 210000 : working(gpu) ? 180000 : 27000; }

int nvmlInit_v2(void) {
	hang_if("hang-init", 0);
	if (fault("stub", 0)) puts("!!!!\nWARNING:\nThis is a stub.\n!!!!");
	started = !fault("stub", 0) && !fault("mismatch", 0);
	return started ? 0 : fault("stub", 0) ? 9 : 18;
}

int nvmlShutdown(void) { return started = 0; }
int nvmlSystemGetDriverVersion(char *text, unsigned size) { return snprintf(text, size, "0.0-stand-in") >= (int)size ? TOO_SMALL : 0; }
int nvmlDeviceGetCount_v2(unsigned *n) { *n = gpus(); return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device *d) { *d = FIRST + index; return (int)index < gpus() ? 0 : BAD; }

int nvmlDeviceGetName(Device d, char *text, unsigned size) {
	CHECK;
	return snprintf(text, size, "%s%s", product(), SLOT < 0 ? "" : " MIG 2g.4gb") >= (int)size ? TOO_SMALL : 0;
}

int nvmlDeviceGetUUID(Device d, char *text, unsigned size) {
	CHECK;
	return snprintf(text, size, "%s-00000000-0000-0000-0000-00000000%02x%02x", SLOT < 0 ? "GPU" : "MIG", SLOT + 1, GPU) >= (int)size;
}

typedef struct { char legacy[16]; unsigned domain, bus, device, id, subsystem; char text[32]; } Pci;

int nvmlDeviceGetPciInfo_v3(Device d, Pci *pci) {
	UNLESS("no-bus");
	CHECK;
	memset(pci, 0, sizeof *pci);
	pci->bus = bus(GPU);
	sprintf(pci->text, "00000000:%02X:00.0", pci->bus);
	return 0;
}

int nvmlDeviceGetCudaComputeCapability(Device d, int *major, int *minor) { *minor = 0; ANSWER(major, 6); }

int nvmlDeviceGetMemoryInfo(Device d, uint64_t memory[3]) {
	CHECK;
	if (fault("mig", GPU)) return DENIED;
	memory[0] = MEMORY, memory[2] = used(GPU) + RESERVED, memory[1] = MEMORY - memory[2];
	return 0;
}

int nvmlDeviceGetUtilizationRates(Device d, unsigned rates[2]) {
	UNLESS("mig");
	UNLESS("bare");
	rates[1] = 7;
	ANSWER(rates, working(GPU) ? 93 : 0);
}

static int processes(Device d, unsigned *n, void *list) {
	CHECK;
	if (*n || list) return BAD;
	/* A newcomer shows once CUDA_DEVICE_MAX_CONNECTIONS is set, which is late in a calibration. */
	*n = SLOT == 0 || job(GPU) || fault("busy", GPU) || fault("waiting", GPU) || (fault("newcomer", GPU) && getenv("CUDA_DEVICE_MAX_CONNECTIONS"));
	return *n ? TOO_SMALL : 0;
}

int nvmlDeviceGetComputeRunningProcesses(Device d, unsigned *n, void *list) { return processes(d, n, list); }

int nvmlDeviceGetPowerUsage(Device d, unsigned *mw) {
	UNLESS("bare");
	if (fault("slow", GPU)) standin_wait(0.11);
	ANSWER(mw, milliwatts(GPU) - 500 + rand() % 1000);
}

int nvmlDeviceGetEnforcedPowerLimit(Device d, unsigned *mw) { UNLESS("bare"); ANSWER(mw, 240000); }
int nvmlDeviceGetTemperature(Device d, int sensor, unsigned *c) { UNLESS("bare"); if (sensor) return BAD; ANSWER(c, working(GPU) ? 71 : 35); }
int nvmlDeviceGetClockInfo(Device d, int kind, unsigned *mhz) { UNLESS("bare"); ANSWER(mhz, kind == 2 ? 715 : working(GPU) ? 1252 : 405); }
int nvmlDeviceGetMaxClockInfo(Device d, int kind, unsigned *mhz) { UNLESS("bare"); ANSWER(mhz, kind == 2 ? 715 : 1328); }
int nvmlDeviceGetCurrentClocksThrottleReasons(Device d, uint64_t *mask) { ANSWER(mask, !working(GPU) ? 1 : fault("hot", GPU) ? 0x24 : 0); }
int nvmlDeviceGetMaxPcieLinkGeneration(Device d, unsigned *n) { UNLESS("bare"); ANSWER(n, 3); }
int nvmlDeviceGetMaxPcieLinkWidth(Device d, unsigned *n) { UNLESS("bare"); ANSWER(n, 16); }
int nvmlDeviceGetCurrPcieLinkWidth(Device d, unsigned *n) { UNLESS("bare"); ANSWER(n, fault("narrow", GPU) ? 8 : 16); }

/* Two GPUs share a switch, and four a socket. */
int nvmlDeviceGetTopologyCommonAncestor(Device d, Device other, int *level) {
	int peer = other - FIRST;
	ANSWER(level, GPU / 2 == peer / 2 ? 10 : GPU / 4 == peer / 4 ? 30 : 50);
}

/* With "sockets", only even processors are near. */
int nvmlDeviceGetCpuAffinity(Device d, unsigned words, unsigned long *mask) {
	CHECK;
	memset(mask, fault("sockets", GPU) ? 0x55 : 0xff, words * sizeof *mask);
	return 0;
}

int nvmlDeviceGetNvLinkState(Device d, unsigned link, int *active) {
	if (!fault("nvlink", GPU)) return UNSUPPORTED;
	if (link >= 4) return BAD;
	ANSWER(active, link < 3);
}

#ifndef OLD
typedef struct { unsigned version; uint64_t total, reserved, free, used; } Memory;

int nvmlDeviceGetMemoryInfo_v2(Device d, Memory *m) {
	CHECK;
	if (m->version != (2 << 24 | sizeof *m)) return 25;
	if (fault("mig", GPU) && SLOT < 0) return DENIED;
	m->total = SLOT < 0 ? MEMORY : MEMORY / 4, m->reserved = RESERVED, m->used = used(GPU), m->free = m->total - RESERVED - m->used;
	if (fault("large-reserve", GPU)) m->reserved += 500 * MIB, m->free -= 500 * MIB, m->used += m->reserved;
	return 0;
}

/* It runs 5% above the power readings, so that a test can tell which was used. */
int nvmlDeviceGetTotalEnergyConsumption(Device d, uint64_t *mj) {
	static double total[MOST], last[MOST];
	struct timespec t;
	CHECK;
	if (!fault("energy", GPU)) return UNSUPPORTED;
	clock_gettime(CLOCK_MONOTONIC, &t);
	double now = t.tv_sec + t.tv_nsec * 1e-9;
	total[GPU] += last[GPU] ? (now - last[GPU]) * 1.05 * milliwatts(GPU) : 5e12;
	last[GPU] = now;
	ANSWER(mj, total[GPU]);
}

int nvmlDeviceGetComputeRunningProcesses_v3(Device d, unsigned *n, void *list) { return processes(d, n, list); }
int nvmlDeviceGetCurrentClocksEventReasons(Device d, uint64_t *mask) { return nvmlDeviceGetCurrentClocksThrottleReasons(d, mask); }
int nvmlDeviceGetNvLinkRemoteDeviceType(Device d, unsigned link, int *kind) { if (link >= 3) return BAD; ANSWER(kind, 0); }
int nvmlDeviceGetMaxMigDeviceCount(Device d, unsigned *n) { ANSWER(n, 7); }

int nvmlDeviceGetMigMode(Device d, unsigned *current, unsigned *pending) {
	if (!fault("mig", GPU)) return UNSUPPORTED;
	*pending = 1;
	ANSWER(current, 1);
}

/* Slot 0 is somebody else's, and CUDA shows slot 2. */
int nvmlDeviceGetMigDeviceHandleByIndex(Device d, unsigned slot, Device *instance) {
	if (slot != 0 && slot != 2) return NOT_FOUND;
	ANSWER(instance, d + 16 * (slot + 1));
}
#endif
