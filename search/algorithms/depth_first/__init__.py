"""The walks that IDA*, branch and bound and RBFS share."""
