// Package hugepage allocates large tables in huge pages, where the system has them.
package hugepage
