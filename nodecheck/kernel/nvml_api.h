/*
 * The part of NVIDIA's management library that nodecheck uses, so that it builds without NVIDIA's
 * header. scripts/check-nvml compares the two.
 */
#ifndef NODECHECK_KERNEL_NVML_API_H
#define NODECHECK_KERNEL_NVML_API_H

typedef struct nvmlDevice_st *nvml_device;

enum nvml_code {
    NVML_CODE_SUCCESS = 0,
    NVML_CODE_INSUFFICIENT_POWER = 8,
    NVML_CODE_IRQ_ISSUE = 11,
    NVML_CODE_GPU_IS_LOST = 15,
    NVML_CODE_RESET_REQUIRED = 16,
    NVML_CODE_LIB_RM_VERSION_MISMATCH = 18,
    NVML_CODE_UNKNOWN = 999,
};

#define NVML_UUID_BYTES 96
#define NVML_UNCORRECTED_ERRORS 1
#define NVML_SINCE_DRIVER_LOAD 0
#define NVML_SAMPLES_OF_KERNELS 1
#define NVML_SAMPLES_OF_ENCODER 3
#define NVML_SAMPLES_OF_DECODER 4
#define NVML_SAMPLE_IS_UNSIGNED 1

struct nvml_memory {
    unsigned long long total;
    unsigned long long free;
    unsigned long long used;
};

struct nvml_utilization {
    unsigned gpu;
    unsigned memory;
};

struct nvml_sample {
    unsigned long long date_us;
    union {
        unsigned percent;
        unsigned long long widest;
    } value;
};

/* X(member, symbol, is required, parameters). Each returns a code. */
/* clang-format off */
#define NVML_FUNCTIONS(X) \
    X(init, nvmlInit_v2, true, (void)) \
    X(shutdown, nvmlShutdown, true, (void)) \
    X(count, nvmlDeviceGetCount_v2, true, (unsigned *count)) \
    X(handle, nvmlDeviceGetHandleByIndex_v2, true, (unsigned index, nvml_device *device)) \
    X(minor, nvmlDeviceGetMinorNumber, false, (nvml_device device, unsigned *minor)) \
    X(uuid, nvmlDeviceGetUUID, false, (nvml_device device, char *uuid, unsigned size)) \
    X(memory, nvmlDeviceGetMemoryInfo, false, (nvml_device device, struct nvml_memory *memory)) \
    X(ecc_errors, nvmlDeviceGetTotalEccErrors, false, \
      (nvml_device device, unsigned type, unsigned counter, unsigned long long *count)) \
    X(remapped_rows, nvmlDeviceGetRemappedRows, false, \
      (nvml_device device, unsigned *corrected, unsigned *uncorrected, unsigned *is_pending, \
       unsigned *has_failed)) \
    X(pages_pending, nvmlDeviceGetRetiredPagesPendingStatus, false, \
      (nvml_device device, unsigned *is_pending)) \
    X(mig_mode, nvmlDeviceGetMigMode, false, \
      (nvml_device device, unsigned *is_on, unsigned *will_be_on)) \
    X(utilization, nvmlDeviceGetUtilizationRates, false, \
      (nvml_device device, struct nvml_utilization *utilization)) \
    X(samples, nvmlDeviceGetSamples, false, \
      (nvml_device device, unsigned kind, unsigned long long after_us, unsigned *value_type, \
       unsigned *count, struct nvml_sample *samples)) \
    X(power, nvmlDeviceGetPowerUsage, false, (nvml_device device, unsigned *milliwatts)) \
    X(energy, nvmlDeviceGetTotalEnergyConsumption, false, \
      (nvml_device device, unsigned long long *millijoules))
/* clang-format on */

#endif
