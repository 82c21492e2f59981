// Translates an expression for the reference's interpreter.
#ifndef VERIFY_POSTFIX_H
#define VERIFY_POSTFIX_H

#include "config/config.h"
#include "reference/reference.h"

CheckExpression postfix_of(const Operation *operation, const Term *term);

#endif
