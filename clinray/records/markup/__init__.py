"""Notes in RTF or HTML, or with HL7's escapes, as the plain text that their readers saw."""
