"""A folder of studies in, one result each and one cohort table out."""
