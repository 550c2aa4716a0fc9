"""The inspector of one sample's arithmetic."""
