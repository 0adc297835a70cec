// What `inspect` says about a model: the one report that needs no plan.
#pragma once

#include <string>

#include "ir/module.h"
#include "tools/report/text/document.h"

namespace seamline {

Document InspectionDocument(const Module& module, const std::string& path);
std::string InspectionJson(const Module& module, const std::string& path);

}  // namespace seamline
