"""Matrix products fused with communication: cube cores multiply while vector cores move the data."""
