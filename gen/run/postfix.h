// Translates an expression for the reference's interpreter.
#ifndef RUN_POSTFIX_H
#define RUN_POSTFIX_H

#include "check/reference.h"
#include "config/config.h"

CheckExpression postfix_of(const Operation *operation, const Term *term);

#endif
