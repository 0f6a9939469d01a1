// Where `coarsen` is worth trying, and how to do it in the source.
#pragma once

#include "rewrite/candidates.h"

void advise_coarsen(Adviser *adviser);
void propose_coarsen(Proposer *proposer);
const char *coarsen_in_source(const SourceQuery *query);
