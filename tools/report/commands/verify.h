// What `verify` reports: as text, JSON, a table of ops, a diagram and a page.
#pragma once

#include <string>
#include <string_view>

#include "ir/support/result.h"
#include "passes/analyses/verify/verify.h"
#include "tools/report/text/document.h"

namespace seamline {

struct VerifyView {
  Verification result;
  std::string model;      // the one under test
  std::string reference;  // the other's name, or "fp32"
};

Document VerifyDocument(const VerifyView& view, bool all_ops);
Result<std::string> RenderVerification(const VerifyView& view, std::string_view extension);

// verify_wording.cc

// "0.0012", "3.1e-07", "not finite".
std::string FormatError(double error);
std::string VerifyHeadline(const VerifyView& view);
// What happened at the op, and what to do about it: a sentence or two each.
std::string FaultText(const VerifyView& view, const NumericFault& fault);
std::string RemedyText(const VerifyView& view, const NumericFault& fault);
// What was, and was not, emulated.
std::string_view EmulationText(const Verification& result);

}  // namespace seamline
