"""Words, tables, charts and pages. Every figure and every verdict comes from a result; nothing here decides one."""
