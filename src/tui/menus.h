/* The dialogs that every screen has: help, warnings, columns, sorting, exporting and quitting. */
#pragma once

#include "tui/viewer.h"

void menu_help(struct page *page);
void menu_warnings(struct page *page);
void menu_columns(struct viewer *viewer);
void menu_sort(struct page *page);
void menu_export(struct viewer *viewer);
void menu_quit(struct viewer *viewer);
