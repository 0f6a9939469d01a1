// `explain`: adds an Explanation to each function of a report.
#pragma once

#include "driver/measure.h"

Report explain_inputs(Session *session, const Inputs *inputs);
