// Where in a kernel's call tree `remat` and `demote` act. The kernel needs the registers of its
// hungriest function, so N is what that one gives up, and the others only what they have above it
// then.
#pragma once

#include "rewrite/site.h"

// How many of the step's N values to take in this function. All N at the highest peak.
uint32_t share_of_count(Site *site);

typedef enum { NAMED_HERE, NAMED_ELSEWHERE, NAMED_NOWHERE } NameHome;

// Compilers number each function's registers afresh. A name means the kernel's own register, or
// failing that the one of the callee with the highest peak.
NameHome home_of_name(Site *site, const char *name);
