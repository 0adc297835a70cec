// What `learn` found: accuracy before and after, limits, rates and conflicts.
#pragma once

#include <string>
#include <vector>

#include "passes/learn/learn.h"
#include "tools/report/style.h"

namespace seamline {

// `written` are the files that the profile went to.
std::string LessonText(const Lesson& lesson, const std::vector<std::string>& written,
                       const Style& style);
std::string LessonJson(const Lesson& lesson);

}  // namespace seamline
