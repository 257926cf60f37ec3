' Converts fileName, in the directory that contains the profile, to output.pdf in that directory, and ends LibreOffice.
' Unlike --convert-to, a macro can fit each sheet to the page width.
Sub ConvertFile(fileName)
  On Error GoTo Finish
  userURL = CreateUnoService("com.sun.star.util.PathSubstitution").getSubstituteVariableValue("$(user)")
  directoryURL = Left(userURL, Len(userURL) - Len("profile/user"))
  ' The value 0 disables the document's macros, and the update of its links.
  options = Array(NewProperty("Hidden", True), NewProperty("MacroExecutionMode", 0), NewProperty("UpdateDocMode", 0))
  document = StarDesktop.loadComponentFromURL(directoryURL & fileName, "_blank", 0, options)
  filterName = "writer_pdf_Export"
  If document.supportsService("com.sun.star.sheet.SpreadsheetDocument") Then
    filterName = "calc_pdf_Export"
    FitSheets(document)
  ElseIf document.supportsService("com.sun.star.presentation.PresentationDocument") Then
    filterName = "impress_pdf_Export"
  ElseIf document.supportsService("com.sun.star.drawing.DrawingDocument") Then
    filterName = "draw_pdf_Export"
  End If
  ' Hidden slides are included, so that page numbers equal slide numbers.
  filterData = Array(NewProperty("ExportHiddenSlides", True), NewProperty("ExportBookmarks", False), NewProperty("UseTaggedPDF", False))
  document.storeToURL(directoryURL & "output.pdf", Array(NewProperty("FilterName", filterName), NewProperty("FilterData", filterData)))
  document.close(True)
Finish:
  StarDesktop.terminate()
End Sub

' Scales each sheet to the width of one page, unless it has its own setting to fit on pages. A wide sheet gets a landscape page.
Sub FitSheets(document)
  styles = document.StyleFamilies.getByName("PageStyles")
  For Each sheet In document.Sheets
    style = styles.getByName(sheet.PageStyle)
    cursor = sheet.createCursor()
    cursor.gotoEndOfUsedArea(True)
    If style.ScaleToPages = 0 And style.ScaleToPagesX = 0 And style.ScaleToPagesY = 0 Then
      If cursor.Size.Width > 1.5 * style.Width And Not style.IsLandscape Then
        portraitWidth = style.Width
        style.IsLandscape = True
        style.Width = style.Height
        style.Height = portraitWidth
      End If
      style.ScaleToPagesX = 1
    End If
  Next
End Sub

Function NewProperty(propertyName, propertyValue)
  Dim result As New com.sun.star.beans.PropertyValue
  result.Name = propertyName
  result.Value = propertyValue
  NewProperty = result
End Function
