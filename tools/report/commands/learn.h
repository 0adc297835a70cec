// What `learn` found: accuracy before and after, limits, rates and conflicts.
#pragma once

#include <string>
#include <vector>

#include "targets/apple/learn/learn.h"
#include "tools/report/text/document.h"
#include "tools/report/text/style.h"

namespace seamline {

Document LessonDocument(const Lesson& lesson);
std::string LessonJson(const Lesson& lesson);

}  // namespace seamline
