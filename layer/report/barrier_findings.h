// The audit's part of the report, with a finding for each call site that has a needless or an
// over-broad barrier.
#pragma once

#include "report/report.h"

extern const ReportPart audit_part;
