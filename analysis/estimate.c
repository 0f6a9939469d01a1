#include "analysis/estimate.h"

Demand demand_of(Facts *facts) {
    return (Demand){facts->pressure.peak};
}

Estimate estimate_registers(const EstimateQuestion *question) {
    (void)question;
    return (Estimate){.registers = UNKNOWN, .low = UNKNOWN, .high = UNKNOWN};
}
