// Which values `tune` specialises a kernel for, and the same change in the source.
#pragma once

#include "rewrite/candidates.h"

void propose_specialize(Proposer *proposer);
void advise_specialize(Adviser *adviser);
const char *specialize_in_source(const SourceQuery *query);
